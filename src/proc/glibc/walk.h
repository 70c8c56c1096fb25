// glibc's heap in another process, chunk by chunk. The process is neither stopped nor written to,
// and only resident pages are read, so it gains none. Its memory is not trusted.
//
// No lock is taken, so the figures are those of the moments at which each part was read.
#pragma once

#include "proc/process.h"
#include "trace/full/events.h"
#include "wire/glibc_layout.h"
#include "wire/size_class.h"

// Of an arena's heaps, or of the mapped chunks. In bytes of whole chunks, with their headers:
//
//      resident = used + retained + fragmented + unread
struct glibc_usage {
    uint64_t resident_bytes;
    uint64_t used_bytes;       // live, in resident pages
    uint64_t retained_bytes;   // resident pages with nothing live
    uint64_t fragmented_bytes; // free, in resident pages that hold something live
    uint64_t unread_bytes;     // where the walk lost its way, as the heap changed under it

    uint64_t untouched_bytes; // live, in pages that are not resident
    uint64_t absent_bytes;    // unread, and not resident: swapped out, as a rule
    uint64_t guessed_bytes;   // live or in a fast bin, and shared out as some of their like were
    uint64_t live_blocks;
    uint64_t cached_bytes, fast_bytes; // of the free chunks: in threads' caches, in fast bins
    uint64_t top_chunk_bytes;          // of retained

    // Resident pages that can be given back at once.
    uint64_t trimmable_bytes; // by malloc_trim(0), which takes the main arena's top too
    uint64_t top_bytes;       // inside a thread arena's top chunk, which it leaves; else 0
};

struct glibc_arena {
    uint64_t address;      // of its malloc_state
    uint64_t lock_address; // of a 32-bit futex: 0 is free, 1 held, 2 held with waiters
    uint64_t top_address;  // of the word that points to its top chunk
    uint64_t top;          // that word, as last read
    bool is_main;
    bool has_valid_top; // a chain of chunks led to one that ends its heap
    uint64_t threads;   // that are attached to it now
    struct glibc_usage usage;
};

// The part of a heap that is in use, or a chunk that has a mapping of its own. In whole pages.
struct glibc_heap {
    uint64_t start, end;
    unsigned arena; // an index, or GLIBC_MAPPED
    uint64_t resident_bytes;
};
#define GLIBC_MAPPED G_MAXUINT

struct glibc_size_class {
    uint64_t blocks, usable_bytes;
};

struct glibc_walk {
    char version[16]; // such as "2.36", of the libc that is mapped
    // Every arena agreed with the layout. Only then may anything be written through the addresses
    // above.
    bool is_writable;

    GArray *arenas; // struct glibc_arena, the main one first and the others by age
    GArray *heaps;  // struct glibc_heap, in address order
    struct glibc_usage mapped, total;                // the latter with all arenas
    struct glibc_size_class live[WIRE_SIZE_CLASSES]; // by wire_size_class() of the usable size
    uint64_t unfound_bytes;  // that glibc counts as its own, and that are in none of `heaps`
    bool sees_thread_caches; // else their blocks count as live
    uint64_t mmap_threshold_bytes, trim_threshold_bytes;
    bool thresholds_move; // no setting and no mallopt has fixed them
};

// `process` needs PROC_SMAPS, and `progress` may be NULL. The error is a clause that names the
// cause: no permission (G_FILE_ERROR_ACCES), no glibc, or a version whose layout is not known.
struct glibc_walk *glibc_walk(const struct process *process, const struct progress *progress,
                              GError **error);
void glibc_walk_free(struct glibc_walk *walk);

typedef struct glibc_walk GlibcWalk; // for g_autoptr
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GlibcWalk, glibc_walk_free)

// Is told once of each block that is counted as live, resident or not. `arena` is as in a heap.
struct glibc_visitor {
    void (*block)(void *context, uint64_t address, uint64_t usable_bytes, unsigned arena);
    void *context;
};

struct glibc_walk *glibc_walk_visiting(const struct process *process,
                                       const struct glibc_visitor *visitor,
                                       const struct progress *progress, GError **error);
