// What the shim knows of glibc's heap layout. All of it has held since glibc 2.3. These read a
// block that the caller holds, so any thread may call them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

// A chunk in a heap borrows the first word of the next one; a mapped chunk has no next.
static inline size_t chunk_usable_bytes(size_t word)
{
    return chunk_bytes(word) - (word & CHUNK_IS_MAPPED ? 2 : 1) * (size_t)CHUNK_OVERHEAD_BYTES;
}
