// What the shim knows of glibc's heap layout. What differs by version is in `glibc_layout`. These
// read a block that the caller holds, so any thread may call them.
#pragma once

#include "wire/glibc_layout.h"

// NULL unless the backend is a version of glibc that is known.
extern const struct glibc_layout *glibc_layout __attribute__((visibility("hidden")));

enum {
    CHUNK_OVERHEAD_BYTES = 8,
    CHUNK_IS_MAPPED = 2,
    CHUNK_IN_THREAD_ARENA = 4,
    CHUNK_FLAGS = 7,
    // A thread arena is a chain of heaps of this size and alignment, each starting with a pointer
    // to the arena.
    GLIBC_HEAP_BYTES = 64 << 20,
    GLIBC_FIRST_MMAP_THRESHOLD = 128 << 10,
    GLIBC_LAST_MMAP_THRESHOLD = 32 << 20,
};

static inline size_t chunk_word(const void *block)
{
    return *(const size_t *)((uintptr_t)block - sizeof(size_t));
}

static inline size_t chunk_bytes(size_t word)
{
    return word & ~(size_t)CHUNK_FLAGS;
}

// A chunk borrows the first word of the next one. A mapped chunk has no next, unless it was left
// room for one.
static inline size_t chunk_usable_bytes(size_t word)
{
    bool is_last = word & CHUNK_IS_MAPPED && !glibc_layout->unsized_bytes;
    return chunk_bytes(word) - (is_last ? 2 : 1) * (size_t)CHUNK_OVERHEAD_BYTES;
}
