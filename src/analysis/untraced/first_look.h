// Where an untraced process's RSS is, as far as its mappings and glibc's own headers tell.
#pragma once

#include "analysis/ledger.h"
#include "analysis/untraced/allocator.h"
#include "proc/glibc_arenas.h"

// X(id, name, what people are told)
#define MAPPING_KIND_TABLE(X)                                                           \
    X(ARENA_HEAPS, arena_heaps, "heaps of glibc's thread arenas")                       \
    X(BRK_HEAP, brk_heap, "the brk heap")                                               \
    X(ANONYMOUS, anonymous, "other anonymous memory, the allocator's or the program's") \
    X(SHARED, shared, "shared memory")                                                  \
    X(STATIC_DATA, static_data, "static data")                                          \
    X(STACKS, stacks, "thread stacks")                                                  \
    X(FILES, files, "code and mapped files")

enum mapping_kind {
#define X(id, name, text) MAPPING_##id,
    MAPPING_KIND_TABLE(X)
#undef X
        MAPPING_KINDS
};

const char *mapping_kind_name(enum mapping_kind kind);
const char *mapping_kind_text(enum mapping_kind kind);

struct arena_look {
    bool is_main;
    unsigned heaps;
    uint64_t address; // of its first heap
    uint64_t mapped_bytes, resident_bytes;
    struct figure threads;
    struct figure least_free_bytes; // resident, and on its free lists or at its top
};

struct mapping_look {
    uint64_t address, mapped_bytes, resident_bytes;
};

struct first_look {
    const struct process *process;
    struct allocator_in_use allocator;

    uint64_t rss_bytes; // the sum of kind_bytes
    uint64_t peak_rss_bytes;
    uint64_t kind_bytes[MAPPING_KINDS];
    uint64_t lazy_free_bytes, huge_page_bytes; // these overlap the kinds
    struct figure ledger[LEDGER_ROWS];         // the same RSS, in the rows of a traced report

    GArray *largest_anonymous; // struct mapping_look: those of a twentieth of RSS, largest first

    // Empty unless the allocator is glibc. Without heap headers, each item is one heap.
    GArray *arenas; // struct arena_look
    bool arenas_are_heaps;
    const char *why_no_free_lists; // or NULL
    struct figure least_free_bytes;
    bool holds_much_free; // by the threshold that findings have
};

// `heaps` and `arenas` are NULL unless the allocator is glibc.
void first_look_analyse(const struct process *process, const struct glibc_heaps *heaps,
                        const GArray *arenas, struct first_look *look);
void first_look_clear(struct first_look *look);
