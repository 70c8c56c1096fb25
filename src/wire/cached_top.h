// glibc gives a heap back from its top down, and stops at the first chunk that it takes to be in
// use. A freed block in a thread's cache or a fast bin is one. This looks below the top of an arena
// for such blocks, and for the free memory that only they keep there. The heap may change
// meanwhile, so it is read through a function that can fail. Allocates nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct wire_cached_top {
    uint64_t pinned_bytes; // in free chunks between the top and the last live block
    uint32_t blocks;       // the cached ones above them
    uint32_t fast_blocks;  // of those, the ones that a fast bin would take in the cache's place
};

struct wire_memory {
    bool (*read)(void *context, uint64_t address, void *copy, size_t bytes);
    void *context;
};

// Adds what lies below the top chunk at this address to `sum`. Before glibc 2.32 that is nothing.
void wire_cached_top_add(struct wire_cached_top *sum, struct wire_memory memory, uint64_t top);
