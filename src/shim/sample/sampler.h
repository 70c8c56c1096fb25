// Picks blocks to sample, and sums their stacks, lifetimes and arenas. Each thread calls these for
// itself, at a checkpoint or a free.
#pragma once

#include "shim/base/thread.h"

struct sampler {
    int64_t bytes_to_sample; // checkpoints count it down
    uint64_t interval;       // that it was drawn with
    uint64_t random;
    uint32_t samples;
};

extern PER_THREAD struct sampler sampler __attribute__((visibility("hidden")));

void sampler_start_thread(uint64_t seed);

// Draws a new gap if the interval has changed. The old one has no memory, so nothing is skewed.
void sampler_follow_interval(void);

// A thread draws its first gap before it counts its first block.
static inline void sampler_begin(void)
{
    if (__builtin_expect(!self.has_used_heap, 0))
        sampler_follow_interval();
}

// For the block that took bytes_to_sample below 0.
void sampler_take(uintptr_t address, uint64_t requested_bytes, uint64_t usable_bytes,
                  unsigned arena, enum wire_stream_type call, unsigned alignment_log2);

// For a sample that was taken out of the live ones, because its block is being freed.
void sampler_retire(const struct wire_sample *sample, uint64_t now_ns);

// In a fork child: makes one of the parent's samples its own.
void sampler_inherit(struct wire_sample sample);
