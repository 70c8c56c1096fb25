// What the shim knows of glibc's heap layout. What differs by version is in `glibc_layout`. These
// read a block that the caller holds, so any thread may call them.
#pragma once

#include "wire/glibc_layout.h"

// NULL unless the backend is a version of glibc that is known.
extern const struct glibc_layout *glibc_layout __attribute__((visibility("hidden")));

static inline size_t chunk_word(const void *block)
{
    return *(const size_t *)((uintptr_t)block - sizeof(size_t));
}

// A chunk borrows the first word of the next one. A mapped chunk has no next, unless it was left
// room for one.
static inline size_t chunk_usable_bytes(size_t word)
{
    bool is_last = word & CHUNK_IS_MAPPED && !glibc_layout->unsized_bytes;
    return chunk_bytes(word) - (is_last ? 2 : 1) * (size_t)CHUNK_OVERHEAD_BYTES;
}
