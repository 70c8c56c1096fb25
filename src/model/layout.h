// What the mappings of an untraced process tell, in place of what the shim would have seen.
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

struct model_layout {
    uint64_t kind_bytes[MAPPING_KINDS]; // they add up to RSS
    GArray *largest_anonymous; // struct model_mapping: those of a twentieth of RSS, largest first
    bool arenas_are_heaps;     // their headers could not be read, so each heap stands alone
    struct figure least_free_bytes; // the sum over the arenas
};
