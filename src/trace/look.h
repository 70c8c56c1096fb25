// One look at a process that is not traced: all that a report on it needs beside the header. It is
// the payload of a packed trace's look chunk, so it grows only at its end.
#pragma once

#include "wire/memory_limit.h"
#include "wire/size_class.h"

#include <glib.h>

// How much of the allocator's state was seen.
enum look_sight {
    LOOK_NOTHING,
    LOOK_SHAPES,   // glibc's heaps, told by their mappings alone
    LOOK_COUNTERS, // the allocator's own count of its free pages
    LOOK_WALK,     // every chunk of glibc's
    LOOK_SIGHTS
};

// Further arenas count with the last.
enum { LOOK_KINDS = 8, LOOK_MAPPINGS = 20, LOOK_ARENAS = 2048, LOOK_TYPES = 32 };

// Whatever is in here is at most LOOK_MOST, so sums are exact in a double.
#define LOOK_MOST (UINT64_C(1) << 46)
struct look_amounts {
    uint64_t threads, rss_peak_bytes, vsz_bytes, swap_bytes, lazy_free_bytes, huge_bytes;
    uint64_t kind_bytes[LOOK_KINDS]; // by enum mapping_kind; they add up to RSS

    // Resident, in the allocator's memory. With LOOK_COUNTERS there is only what is retained, and
    // it may be less by as much as is in doubt.
    uint64_t used_bytes, retained_bytes, fragmented_bytes, unread_bytes;
    uint64_t doubtful_bytes;                // that may be in the wrong one of those
    uint64_t untouched_bytes, missed_bytes; // not resident, and live; in heaps that were not read
    uint64_t cached_bytes, fast_bytes, top_bytes, trimmable_bytes;
    uint64_t mapped_blocks, mapped_bytes;
    uint64_t mmap_threshold_bytes, trim_threshold_bytes;
    uint64_t untyped_bytes; // live, beyond the most blocks that are searched for types

    struct look_class {
        uint64_t blocks, usable_bytes;
    } live[WIRE_SIZE_CLASSES];
    struct look_type {
        uint64_t objects, own_bytes, bytes; // the last with the blocks that they lead to
    } types[LOOK_TYPES];
    struct look_mapping {
        uint64_t mapped_bytes, resident_bytes;
    } mappings[LOOK_MAPPINGS];
    struct look_arena {
        uint64_t threads, heaps, mapped_bytes, resident_bytes, used_bytes, free_bytes;
    } arenas[LOOK_ARENAS];
};

enum look_flag {
    LOOK_IS_BUILT_IN = 1 << 0,
    LOOK_HAS_MAIN_ARENA = 1 << 1,
    LOOK_SEES_THREAD_CACHES = 1 << 2,
    LOOK_THRESHOLDS_MOVE = 1 << 3,
    LOOK_HAS_TYPES = 1 << 4,
    LOOK_HAS_LIMIT = 1 << 5,
    LOOK_WAS_REFUSED = 1 << 6, // the reading of the process's memory
};

struct trace_look {
    uint32_t sight, flags;
    uint32_t arena_count, mapping_count, type_count, reserved;
    uint64_t user_ns, system_ns, minor_faults;
    struct look_amounts amounts;
    uint64_t mapping_addresses[LOOK_MAPPINGS], arena_addresses[LOOK_ARENAS];
    char type_names[LOOK_TYPES][160];
    char allocator[64], beside[32];
    char blindness[256]; // why the sight is no better: a clause
    struct wire_memory_limit limit;
};

// A copy in which every string is terminated, and every count and amount is in range.
struct trace_look *trace_look_read(GBytes *stored);
