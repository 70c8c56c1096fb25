// Remembers which pages were given back to the kernel, to tell what a later call is really doing:
// releasing new pages, releasing pages that were used again, or repeating itself. Lock-free; any
// thread may call these. Calls that race on the same pages may be misjudged, and nothing worse.
#pragma once

#include "shim/base/lookup.h"
#include "wire/kernel.h"

#include <stdbool.h>

enum release_type {
    RELEASE_NONE,
    RELEASE_DISCARD, // MADV_DONTNEED
    RELEASE_LAZY,    // MADV_FREE
    RELEASE_UNMAP,   // by the allocator, with munmap or brk
};

// Before the call: how the bytes of these pages divide. Leaves the counts of calls and time at 0.
// `idle` is empty, or a part of them that was advised before and is taken to be unused since.
struct wire_release_totals releases_judge(struct extent pages, struct extent idle, uint64_t now_ns);

// After it has succeeded.
void releases_note(enum release_type type, struct extent pages, struct extent idle,
                   uint64_t now_ns);

// The pages are gone, and no release of the allocator's took them.
void releases_forget(uint64_t start, uint64_t end);

// A block was allocated in a census window; `share` is its bytes in each page.
void releases_note_use(uint64_t window_start, uint64_t share);

// Whether a page in a census window was given back with MADV_FREE and not used since.
bool releases_is_lazy(uint64_t address);

// Between two traces.
void releases_reset(void);
