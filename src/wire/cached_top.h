// glibc gives a heap back from its top down, and stops at the first chunk that it takes to be in
// use. A freed block in a thread's cache or a fast bin is one. This looks below the top of an arena
// for such blocks, and for the free memory that only they keep there. The heap may change
// meanwhile, so it is read through a function that can fail. Allocates nothing.
#pragma once

#include "wire/glibc_layout.h"

struct wire_cached_top {
    uint64_t pinned_bytes; // in free chunks between the top and the last live block
    uint32_t blocks;       // the cached ones above them
    uint32_t fast_blocks;  // of those, the ones that a fast bin would take in the cache's place
};

// Adds what lies below the top chunk at this address to `sum`.
void wire_cached_top_add(struct wire_cached_top *sum, const struct glibc_layout *layout,
                         struct wire_memory memory, uint64_t top);
