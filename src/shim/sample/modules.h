// The loaded objects: their records in the trace, and their static data among the ranges.
#pragma once

#include "shim/base/lookup.h"

struct module {
    unsigned index; // in the trace, or WIRE_NO_MODULE
    uintptr_t bias;
    struct extent extent;
    const void *eh_frame_header; // may be NULL
};

// Records the program and its allocator, and the static data of all that is loaded at start-up.
void modules_start(void);

// Finds the object that holds a return address of the calling thread, and records it. Takes no lock
// of the loader's. Only on the side stack.
bool modules_find(uintptr_t address, struct module *module);

// After a dlclose or a fork: what was learnt of any address may be wrong now.
void modules_forget(void);

// Whether modules_find has to be kept out while an object is unloaded.
bool modules_walks_loaders_list(void);
