// What the steps of glibc_walk() share.
#pragma once

#include "proc/glibc/layout.h"
#include "proc/glibc/walk.h"

enum {
    FAST_BINS = 10,
    KEY_ENDINGS = 4096,
};

struct walker {
    const struct process *process;
    const struct process_module *libc;
    const struct glibc_layout *layout;
    struct resident_memory *memory;
    const struct progress *progress;
    struct glibc_walk *walk;
    const struct glibc_visitor *visitor; // or NULL

    uint64_t main_start;                  // of the main arena's memory
    uint64_t mapped_chunks, mapped_bytes; // by glibc's own count
    uint64_t arena_bytes;                 // likewise, in all heaps
    bool hides_links;                     // as the layout says, or the fast bins have shown
    GHashTable *keys;                     // the words of libc's that may be the caches' key
    bool key_endings[KEY_ENDINGS];        // their low bits, which rule most other words out at once
    uint64_t done_bytes, all_bytes;       // of the heaps, for the progress
};

// state.c: finds the arenas, their heaps and malloc's parameters.
bool walker_find_state(struct walker *walker, GError **error);

// As they are now: an arena's top, the first chunks of its fast bins, and where a heap's chunks
// start and end. The last is false if the heap is gone.
uint64_t walker_read_top(struct walker *walker, struct glibc_arena *arena);
void walker_read_fast_bins(struct walker *walker, const struct glibc_arena *arena,
                           uint64_t heads[FAST_BINS]);
bool walker_read_extent(struct walker *walker, const struct glibc_heap *heap, uint64_t *first,
                        uint64_t *limit);

// Where the adjoining anonymous mappings around an address end; 0 if it is in none.
uint64_t walker_anonymous_end(const struct walker *walker, uint64_t address);

// chunks.c: adds one heap to its arena's usage.
void walker_walk_heap(struct walker *walker, struct glibc_heap *heap);

// mapped.c: adds the chunks that have mappings of their own to the heaps.
void walker_find_mapped(struct walker *walker);

// walk.c
const struct glibc_heap *walker_heap_at(const struct walker *walker, uint64_t address);
void walker_sort_heaps(struct walker *walker);
void walker_advance(const struct walker *walker, uint64_t bytes); // into the heap after done_bytes

static inline void walker_count_block(struct walker *walker, struct glibc_usage *usage,
                                      uint64_t address, uint64_t usable_bytes, unsigned arena)
{
    struct glibc_size_class *class = &walker->walk->live[wire_size_class(usable_bytes)];
    class->blocks++;
    class->usable_bytes += usable_bytes;
    usage->live_blocks++;
    if (walker->visitor)
        walker->visitor->block(walker->visitor->context, address, usable_bytes, arena);
}
