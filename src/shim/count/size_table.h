// Everything that the inline paths need to know about a size. An entry is 0, which sends
// a call to the general path, until that path has met a block of the size. Any thread may use it.
#pragma once

#include "shim/count/checkpoint.h"
#include "wire/format.h"

#include <stddef.h>

enum {
    SIZE_STEP = 8,
    SIZE_MAX_REQUEST_BYTES = 32 * 1024,
    SIZE_MAX_USABLE_BYTES = 2 * CHECKPOINT_BYTES
};

union size_entry {
    struct {
        uint16_t counts_offset; // of the size class, in bytes from the start of a slot
        uint16_t usable_bytes;  // in by_request only
    };
    uint64_t clearance; // see census_clearance, for which the low bits do not matter
};

// The margins give it pages of its own, which a fork wipes. A child that skipped the fork handlers,
// as one from _Fork or clone does, thus never takes the fast path into its parent's slot.
struct size_table {
    char margin_before[WIRE_MAX_PAGE_BYTES];
    // For a backend that rounds each request to a size of its own. Learnt from the program's
    // blocks, and checked against the backend at every checkpoint.
    union size_entry by_request[SIZE_MAX_REQUEST_BYTES / SIZE_STEP + 1];
    union size_entry by_usable[SIZE_MAX_USABLE_BYTES / SIZE_STEP + 1];
    // For the small blocks of fast_path.h: the census_clearance of the largest, and the steps that
    // a request is rounded to, as size_table_steps reads them.
    uint64_t small_clearance;
    uint8_t small_steps[WIRE_SMALL_BYTES];
    char margin_after[WIRE_MAX_PAGE_BYTES];
};

extern struct size_table size_table __attribute__((visibility("hidden")));

static inline size_t size_table_index(size_t bytes)
{
    return (bytes + SIZE_STEP - 1) / SIZE_STEP;
}

// INT8_MIN, which no page has, if they are not known.
static inline int64_t size_table_steps(size_t requested_bytes)
{
    return (int64_t)size_table.small_steps[requested_bytes] + INT8_MIN;
}

void size_table_start(bool always_rounds_up);
void size_table_learn_usable(size_t usable_bytes);

// A backend that contradicts by_request empties it for good.
void size_table_learn_request(size_t requested_bytes, size_t usable_bytes);

// For a backend with SHORTCUT_TABLE, of every block that it has just returned. `is_typical` is as
// for page_sizes_tell.
void size_table_learn_page(const void *block, size_t usable_bytes, bool is_typical);
