// glibc's arenas in another process, and the free chunks on their lists.
//
// No lock is taken, so the lists change while they are followed. Each link is checked, and a list
// is dropped where one fails: chunks can be missed. Those in thread caches and fast bins always
// are.
#pragma once

#include "proc/glibc_heaps.h"

struct glibc_chunk {
    uint64_t start, end;
};

struct glibc_arena {
    uint64_t address;
    bool is_main;
    uint64_t threads;    // that are attached to it now
    GArray *free_chunks; // struct glibc_chunk, in no order; one that moved may appear twice
};

// An array of struct glibc_arena, the main one first and the others by age. Empty if the process's
// memory cannot be read, or its glibc lays arenas out otherwise than 2.27 to 2.42 do.
GArray *glibc_arenas_read(const struct process *process, const struct glibc_heaps *heaps);
