// What a look at an untraced process tells, in place of what the shim would have seen.
#pragma once

#include "model/table.h"
#include "words/figure.h"

// X(id, name, what people are told)
#define MAPPING_KIND_TABLE(X)                                     \
    X(ARENA_HEAPS, arena_heaps, "heaps of glibc's thread arenas") \
    X(BRK_HEAP, brk_heap, "the brk heap")                         \
    X(ANONYMOUS, anonymous, "other anonymous memory")             \
    X(SHARED, shared, "shared memory")                            \
    X(STATIC_DATA, static_data, "static data")                    \
    X(STACKS, stacks, "thread stacks")                            \
    X(FILES, files, "code and mapped files")

enum mapping_kind {
#define X(id, name, text) MAPPING_##id,
    MAPPING_KIND_TABLE(X)
#undef X
        MAPPING_KINDS
};

const char *mapping_kind_name(enum mapping_kind kind);
const char *mapping_kind_text(enum mapping_kind kind);

struct model_mapping {
    uint64_t address, mapped_bytes, resident_bytes;
};

// Of glibc's heap, chunk by chunk. The first four are resident, and together they are the heap.
struct model_walk {
    uint64_t used_bytes, retained_bytes, fragmented_bytes, unread_bytes;
    uint64_t doubtful_bytes;              // that may be in use or free, whichever they count as
    uint64_t untouched_bytes;             // live, and not resident
    uint64_t missed_bytes;                // of heaps that are swapped out, or were not found
    uint64_t fast_bytes;                  // free, in fast bins
    uint64_t trimmable_bytes;             // what malloc_trim would give back
    uint64_t mapped_blocks, mapped_bytes; // the live blocks that have a mapping of their own
    uint64_t mmap_threshold_bytes, trim_threshold_bytes;
    bool thresholds_move;
};

// A C++ type that has virtual functions. Bytes are usable bytes.
struct model_type {
    const char *name;
    uint64_t objects, own_bytes;
    uint64_t bytes; // with the blocks that are nearest to them by pointers
};

struct model_layout {
    uint64_t kind_bytes[MAPPING_KINDS];                  // they add up to RSS
    MODEL_TABLE(struct model_mapping) largest_anonymous; // of a twentieth of RSS, largest first
    bool arenas_are_heaps;          // their headers could not be read, so each heap stands alone
    struct figure least_free_bytes; // resident

    bool is_walked; // the live blocks are then the model's inherited ones
    struct model_walk walk;
    const char *blindness;            // else why not: a clause
    bool was_refused;                 // for lack of permission
    struct figure counted_free_bytes; // the resident pages that the allocator says are free

    bool has_types, has_more_types;       // they were looked for; not all are listed
    MODEL_TABLE(struct model_type) types; // the most bytes first

    struct model_source *source; // what all this was made from, which holds its strings
};
