#include "proc/tcmalloc_counters.h"

// It asks the kernel for at least this much at a time, and counts in pages of 4 KiB or more.
enum { LEAST_SYSTEM_BYTES = 1 << 20, LEAST_PAGE_BYTES = 4096, MOST_BSS_BYTES = 64 << 20 };

static bool fits(const struct tcmalloc_counters *at, uint64_t vsz_bytes)
{
    return at->system_bytes >= LEAST_SYSTEM_BYTES && at->system_bytes <= vsz_bytes &&
           at->committed_bytes <= at->system_bytes && at->free_bytes < at->committed_bytes &&
           at->system_bytes - at->committed_bytes == at->unmapped_bytes &&
           (at->system_bytes | at->free_bytes | at->unmapped_bytes) % LEAST_PAGE_BYTES == 0;
}

// The counters that follow them can fit by chance, so the first place is the one.
bool tcmalloc_counters_read(const struct process *process, const struct process_module *library,
                            struct resident_memory *memory, struct tcmalloc_counters *counters)
{
    uint64_t bytes = library->binary ? MIN(library->binary->bss_bytes, MOST_BSS_BYTES) : 0;
    for (uint64_t at = library->bss_address, end = at + bytes; at + sizeof *counters <= end;
         at += sizeof(uint64_t)) {
        if (!resident_memory_peek(memory, at, sizeof *counters))
            resident_memory_slide(memory, at, end - at);
        const void *words = resident_memory_peek(memory, at, sizeof *counters);
        if (words && fits(words, process->status.vsz_bytes)) {
            memcpy(counters, words, sizeof *counters);
            return true;
        }
        if (!words)
            at = (at | (LEAST_PAGE_BYTES - 1)) + 1 - sizeof(uint64_t);
    }
    return false;
}
