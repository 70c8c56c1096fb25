// What the shim has to know of an allocator. Each row of WIRE_ALLOCATOR_TABLE has one file here,
// which defines NAME_traits. An allocator with no row has all of this 0, so a field may be left
// out.
#pragma once

#include "shim/base/lookup.h"
#include "wire/allocators.h"

// How the fast path learns a block's usable size without a call.
enum shortcut {
    SHORTCUT_NONE,
    SHORTCUT_HEADER, // it is in the word before the block, as glibc_chunk.h describes
    SHORTCUT_TABLE,  // it follows from the size that was asked for, and is one to a page
};

// `library` is the loaded object that provides malloc. Only the last two may start the
// allocator: the others are called before it could read its settings.
struct backend_traits {
    enum shortcut shortcut;
    unsigned block_overhead_bytes;

    // Blocks are glibc's chunks, in its heaps and arenas, with its moving mmap threshold.
    bool has_glibc_heap;

    // Some builds report the size that was asked for as the usable size.
    bool may_not_round_up;

    // An aligned block may be the tail of a larger one, and so smaller than its neighbours.
    bool aligns_within_blocks;

    // Asking for a block's size sets up state for the thread, which a free alone does not.
    bool sizing_starts_thread;

    // For one that shares its library: its functions lie within this distance of malloc.
    unsigned code_reach_bytes;

    void (*read_version)(const struct link_map *library, char *version, size_t room);

    // Takes away what does not hold for this version.
    void (*suit_version)(const char *version, struct backend_traits *traits);

    // Whether this build checks its callers, so that no shortcut holds.
    bool (*is_debug_build)(const struct link_map *library);

    // What to call in place of malloc_usable_size, with the block as both arguments. May be NULL.
    void *(*find_usable_size)(const struct link_map *library);

    // What all the threads' caches hold. It may take the allocator's locks.
    bool (*thread_cache_bytes)(const struct link_map *library, uint64_t *bytes);

    // The usable bytes of all the blocks that the program holds. Likewise.
    bool (*live_bytes)(const struct link_map *library, uint64_t *bytes);
};

#define X(id, name, ...) extern const struct backend_traits name##_traits;
WIRE_ALLOCATOR_TABLE(X)
#undef X
