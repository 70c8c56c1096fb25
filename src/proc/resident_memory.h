// Reads another process's anonymous memory, but only where it is resident, so that the process
// gains no page and swaps none in. What was read is kept for a while, and may be out of date.
#pragma once

#include "proc/process.h"

enum { RESIDENT_WINDOW_BYTES = 128 << 10 };

struct resident_memory {
    pid_t pid;
    int file, pagemap;
    unsigned page_shift;
    bool shares_pages; // with another process, as after a fork
    struct residency *residency;

    uint64_t window_start, window_bytes;
    uint64_t window[RESIDENT_WINDOW_BYTES / sizeof(uint64_t)];
};

typedef struct resident_memory ResidentMemory; // for g_autoptr

// `process` needs PROC_SMAPS. The error is a clause that says what permission is missing.
struct resident_memory *resident_memory_open(const struct process *process, GError **error);
void resident_memory_close(struct resident_memory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResidentMemory, resident_memory_close)

bool resident_memory_has(struct resident_memory *memory, uint64_t address);

// Of the whole pages inside [start, end).
uint64_t resident_memory_count(struct resident_memory *memory, uint64_t start, uint64_t end);

// Reads afresh, and leaves the window alone. Fails unless all of it is resident.
bool resident_memory_read(struct resident_memory *memory, uint64_t address, void *to, size_t bytes);

// Moves the window to an aligned address, and fills it with as much of `bytes` as is resident.
void resident_memory_slide(struct resident_memory *memory, uint64_t address, size_t bytes);

// Drops the window, and what is known of the pages around an address.
void resident_memory_forget(struct resident_memory *memory, uint64_t address);

// NULL unless the window holds these bytes. The address is a multiple of 8.
static inline const uint64_t *resident_memory_peek(const struct resident_memory *memory,
                                                   uint64_t address, size_t bytes)
{
    uint64_t offset = address - memory->window_start;
    return offset < memory->window_bytes && bytes <= memory->window_bytes - offset
               ? &memory->window[offset / sizeof(uint64_t)]
               : NULL;
}
