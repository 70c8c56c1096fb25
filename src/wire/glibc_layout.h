// Where each version of glibc keeps its allocator's state, on a 64-bit machine. The shim's surveys
// and the tool's walk both read this table. Allocates nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GLIBC_OLDEST_KNOWN = 27, GLIBC_NEWEST_KNOWN = 43 };

// A chunk starts with two words: the size of the one before, if that is free, and its own, whose
// low bits are flags.
enum {
    CHUNK_PREVIOUS_IN_USE = 1,
    CHUNK_IS_MAPPED = 2,
    CHUNK_IN_THREAD_ARENA = 4,
    CHUNK_FLAGS = 7,
    CHUNK_HEADER_BYTES = 16,
    CHUNK_OVERHEAD_BYTES = 8, // in a heap, since a block may use the first word of the next chunk
    CHUNK_STEP_BYTES = 16,
    CHUNK_LEAST_BYTES = 32,
};

static inline uint64_t chunk_bytes(uint64_t word)
{
    return word & ~(uint64_t)CHUNK_FLAGS;
}

// A thread arena is a chain of heaps of this size and alignment, each starting with a pointer to
// the arena.
#define GLIBC_HEAP_BYTES (UINT64_C(64) << 20)

// The mmap threshold moves between these, and glibc ignores a setting above the second.
enum { GLIBC_FIRST_MMAP_THRESHOLD = 128 << 10, GLIBC_LAST_MMAP_THRESHOLD = 32 << 20 };

struct glibc_layout {
    unsigned first, last;   // the minor versions of glibc 2 that have it
    unsigned top_offset;    // in malloc_state. The fields after it are the same in all
    unsigned mapped_offset; // of n_mmaps in malloc_par, likewise
    unsigned heap_header_bytes;
    bool has_fast_bins;
    bool hides_links;       // a cached block's link is mixed with its own address
    bool has_cache_key;     // a block in a thread's cache holds one random word of libc's
    unsigned unsized_bytes; // at the end of a mapped chunk's mapping, and not in its size
};

// From an arena's `top` to its link to the next arena.
enum { GLIBC_TOP_TO_NEXT_BYTES = 2064 };

// Memory that may change or go, so it is read through a function that can fail.
struct wire_memory {
    bool (*read)(void *context, uint64_t address, void *copy, size_t bytes);
    void *context;
};

// From text such as "2.36". NULL for a version that is not known, and for a development version
// such as 2.42.9000, which may have the layout of either neighbour.
const struct glibc_layout *wire_glibc_layout(const char *version);

// The address of an arena's top chunk, or 0 if the arena does not have this layout.
uint64_t wire_glibc_top(const struct glibc_layout *layout, struct wire_memory memory,
                        uint64_t arena);
