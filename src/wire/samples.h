// Sampled blocks, and what is summed from them: call sites, lifetimes and arenas.
//
// A block of u usable bytes, sampled at a mean interval r, was picked with p = 1 - exp(-u / r). It
// stands for weight = 1 / p blocks, and adds weight * (weight - 1) to the variance of a count of
// blocks, or that times u * u to the variance of a sum of bytes.
#pragma once

#include "wire/frame.h"
#include "wire/names.h"
#include "wire/size_class.h"

struct wire_estimate {
    double sum;
    double variance;
};

// A sampled block that is still alive. Sealed; a free place has a seal of 0.
struct wire_sample {
    uint64_t seal;
    uint64_t address;
    uint64_t requested_bytes;
    uint64_t time_ns; // 0 for a block from before the fork or the attach
    float weight;
    uint32_t rounding_bytes; // usable - requested
    uint32_t tid;
    uint16_t site;
    uint16_t arena; // or WIRE_NO_ARENA
    uint16_t slot;  // of the thread that allocated it
    uint8_t call;   // enum wire_stream_type
    uint8_t alignment_log2;
    uint32_t reserved;
};

static inline uint64_t wire_sample_usable_bytes(const struct wire_sample *sample)
{
    return sample->requested_bytes + sample->rounding_bytes;
}

// Site 0 has no frames. It collects the samples that have no stack or found the table full.
enum { WIRE_UNKNOWN_SITE = 0, WIRE_MAX_FRAMES = 64 };

// Nor has this one, in a trace that began at an attach. It holds the blocks that are older.
enum { WIRE_OLDER_SITE = 1 };

// One distinct stack. All bytes are usable bytes, weighted, except where the name says otherwise.
struct wire_site {
    uint32_t first_frame; // an index into the frames section; the innermost caller comes first
    uint16_t frame_count;
    uint16_t cut_short; // the stack went on beyond these frames
    uint64_t samples;
    struct wire_estimate allocated_bytes;
    struct wire_estimate live_bytes;
    struct wire_estimate peak_live_bytes;
    double allocated_blocks;
    double requested_bytes;
    double freed_bytes;
    double freed_elsewhere_bytes; // by another thread than the one that allocated
    uint64_t min_requested_bytes, max_requested_bytes;
    uint64_t first_time_ns, last_time_ns;
    double freed_blocks[WIRE_LIFETIME_DECADES];
    uint64_t reserved[2];
    // Of a fork child: the blocks that were live at its start. They have no lifetimes.
    double inherited_blocks, inherited_bytes, inherited_requested_bytes;
    uint64_t cost_ns[WIRE_COSTS]; // of the kernel calls under it, in whole milliseconds
    uint64_t max_alignment;       // that was asked for; 1 or 0 if none was
};

// An ELF object that some frame lies in. Sealed. Loading the same file again reuses its record.
struct wire_module {
    uint64_t seal;
    uint64_t bias;       // of its first load
    uint64_t file_bytes; // with mtime_ns, tells a changed file that has no build id
    uint64_t mtime_ns;
    uint8_t build_id_bytes;
    uint8_t build_id[39];
    char path[440];
};

// Sampled blocks that were freed, by the age they reached.
struct wire_lifetimes {
    struct wire_estimate blocks[WIRE_LIFETIME_BUCKETS];
    double bytes[WIRE_LIFETIME_BUCKETS];
    double blocks_by_size[WIRE_SIZE_GROUPS][WIRE_LIFETIME_BUCKETS];
};

// A glibc arena. Arena 0 is the main one; the last also stands for all that found no place.
enum { WIRE_MAX_ARENAS = 256 };

struct wire_arena {
    uint64_t address;
    uint64_t threads; // that ever allocated from it
    struct wire_estimate live_bytes;
    struct wire_estimate peak_live_bytes;
    // The same, of the blocks under glibc's first mmap threshold.
    struct wire_estimate small_live_bytes, small_peak_bytes;
};
