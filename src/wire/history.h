// The history: sampled blocks that have been freed, threads, and trims. With the live samples it is
// what a replay of a default trace is made from.
//
// The section has room for a part of a long run only. It holds all that ended after
// wire_header.history_horizon_ns, and of the rest what was alive at a peak: the process's, or that
// of the small or the large blocks of one slot. Brief lives are never all there: see below.
#pragma once

#include "wire/stream.h"

#include <stdbool.h>

// A block that is freed sooner leaves a hole that the next one fills, and is recorded only if it
// was part of a peak. Of the large ones, which move glibc's thresholds and every allocator's
// high-water mark, each slot also records one a second for each power of two.
enum { WIRE_BRIEF_LIFE_NS = 10 * 1000 * 1000, WIRE_LARGE_BLOCK_BYTES = 128 * 1024 };

// A smaller block has no room for two whole pages, and is taken to be resident.
enum { WIRE_SPARSE_BLOCK_BYTES = 12 * 1024, WIRE_WHOLLY_RESIDENT = UINT8_MAX };

// Sealed. A thread is known by its slot, which has one holder at a time.
struct wire_life {
    uint64_t seal;
    uint64_t born_ns;
    uint64_t ended_ns;
    uint64_t requested_bytes; // of a trim: its argument
    float weight;             // as in wire_sample
    uint32_t rounding_bytes;
    uint16_t slot, ending_slot;
    uint8_t born_by;  // enum wire_stream_type: an allocation, THREAD_START or TRIM
    uint8_t ended_by; // FREE, REALLOC_FROM, THREAD_EXIT or TRIM; 0 for a thread that lives
    uint8_t alignment_log2;
    uint8_t resident; // when it was freed, in parts of WIRE_WHOLLY_RESIDENT
};

static inline bool wire_life_is_block(const struct wire_life *life)
{
    return life->born_by != WIRE_STREAM_THREAD_START && life->born_by != WIRE_STREAM_TRIM;
}

static inline uint64_t wire_life_usable_bytes(const struct wire_life *life)
{
    return life->requested_bytes + life->rounding_bytes;
}
