// The heaps of glibc's allocator in another process, with the pages of each that are resident.
//
// Only allocator headers are read from /proc/PID/mem, and only in resident pages, so the process
// gains no page and swaps none in. Where that file is refused, heaps are known by their shape
// alone.
#pragma once

#include "proc/process.h"

// A thread arena's heap starts at a multiple of its greatest size.
#define GLIBC_HEAP_BYTES (UINT64_C(64) << 20)

struct glibc_heap {
    uint64_t start, end;
    bool is_main;            // the program break's
    uint64_t arena_address;  // from a thread arena's heap header; 0 if that could not be read
    unsigned char *resident; // one byte a page
};

struct glibc_heaps {
    GArray *items; // struct glibc_heap, in address order
    int memory;    // /proc/PID/mem, or -1
    int memory_errno;
};

// `process` needs PROC_SMAPS.
void glibc_heaps_find(const struct process *process, struct glibc_heaps *heaps);
void glibc_heaps_clear(struct glibc_heaps *heaps);

// The heap that holds an address, or NULL.
const struct glibc_heap *glibc_heap_at(const struct glibc_heaps *heaps, uint64_t address);

// Of the part of [start, end) that lies in the heap.
uint64_t glibc_heap_resident_bytes(const struct glibc_heap *heap, uint64_t start, uint64_t end);

// Fails unless the bytes lie in resident pages of one heap.
bool glibc_heaps_read(const struct glibc_heaps *heaps, uint64_t address, void *to, size_t bytes);
