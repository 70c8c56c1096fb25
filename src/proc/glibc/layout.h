// Where each version of glibc keeps its allocator's state, on a 64-bit machine.
#pragma once

#include "proc/resident_memory.h"

struct glibc_layout {
    unsigned first, last;   // the minor versions of glibc 2 that have it
    unsigned top_offset;    // in malloc_state. The fields after it are the same in all
    unsigned mapped_offset; // of n_mmaps in malloc_par, likewise
    unsigned heap_header_bytes;
    bool has_fast_bins;
    bool hides_links;         // a cached block's link is mixed with its own address
    bool has_cache_key;       // a block in a thread's cache holds one random word of libc's
    unsigned unsized_bytes;   // at the end of a mapped chunk's mapping, and not in its size
    bool is_only_from_source; // it has not been tried on a running process
};

// The mapped libc, and its layout. `version` is filled in also when there is none for it.
const struct glibc_layout *glibc_layout_of(const struct process *process,
                                           const struct resident_memory *memory,
                                           const struct process_module **libc, char version[16],
                                           GError **error);
