// What gperftools' tcmalloc counts of its page heap, read from outside.
#pragma once

#include "proc/resident_memory.h"

struct tcmalloc_counters {
    uint64_t system_bytes;    // taken from the kernel
    uint64_t free_bytes;      // in whole spans that it has not given back
    uint64_t unmapped_bytes;  // given back
    uint64_t committed_bytes; // system - unmapped
};

// They have no symbol, and are told by that equation. False if no place in the library's
// zeroed data satisfies it.
bool tcmalloc_counters_read(const struct process *process, const struct process_module *library,
                            struct resident_memory *memory, struct tcmalloc_counters *counters);
