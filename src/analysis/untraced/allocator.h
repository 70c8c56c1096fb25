// Which allocator an untraced process's malloc belongs to, judged from the files that it has
// mapped.
#pragma once

#include "proc/process.h"

struct allocator_in_use {
    enum wire_allocator allocator;
    const char *name; // NULL if nothing tells
    const char *path; // of the file that holds it, or NULL; both last as long as the process does
    bool is_built_in;
    const char *beside; // another allocator that the program calls by itself, or NULL
};

struct allocator_in_use allocator_in_use(const struct process *process);
