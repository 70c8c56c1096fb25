#include "shim/pages/census.h"

#include "shim/backends/backend.h"
#include "shim/base/sections.h"
#include "shim/base/system.h"
#include "shim/pages/releases.h"

// Open addressing over the leaves, with no removal. An entry is a leaf's index + 1.
static uint16_t directory[2048];

// The entry that holds this key, or else the empty one where it belongs.
static inline uint16_t *entry_for(uint64_t key, struct wire_census_leaf **leaf)
{
    for (size_t place = key;; place++) {
        uint16_t *entry = &directory[place % LENGTH_OF(directory)];
        uint16_t value = load_acquire(entry);
        *leaf = value ? &trace.census[value - 1] : NULL;
        if (!*leaf || (*leaf)->key == key)
            return entry;
    }
}

// Of two threads that add the same leaf, one wins and the other's stays unused.
static struct wire_census_leaf *enter(uint32_t index, uint64_t key)
{
    struct wire_census_leaf *leaf;
    trace.census[index].key = key;
    for (;;) {
        uint16_t *entry = entry_for(key, &leaf), empty = 0;
        if (leaf) {
            trace.census[index].key = 0;
            return leaf;
        }
        if (compare_and_swap(entry, &empty, index + 1))
            return &trace.census[index];
    }
}

static uint64_t *find_window(uint64_t number, bool create)
{
    uint64_t key = number / WIRE_LEAF_WINDOWS + 1;
    struct wire_census_leaf *leaf;
    entry_for(key, &leaf);
    if (!leaf && create) {
        uint32_t index = section_append(WIRE_CENSUS, 1);
        if (index == NO_RECORD)
            census_stop();
        else
            leaf = enter(index, key);
    }
    return leaf ? &leaf->windows[number % WIRE_LEAF_WINDOWS] : NULL;
}

// The bytes below an offset in each page of a window, packed as in the window's word.
static uint64_t bytes_below(int64_t offset)
{
    const uint64_t all_pages = 0x0001000100010001 * WIRE_CENSUS_PAGE_BYTES;
    uint64_t within = offset < 0 ? 0 : offset < WIRE_WINDOW_BYTES ? offset : WIRE_WINDOW_BYTES - 1;
    unsigned shift = within / WIRE_CENSUS_PAGE_BYTES * 16;
    uint64_t rest = within % WIRE_CENSUS_PAGE_BYTES + (offset >= WIRE_WINDOW_BYTES);
    return (all_pages & ~(UINT64_MAX << shift)) | rest << shift;
}

void census_count(uintptr_t address, uint64_t usable_bytes, int sign)
{
    uint64_t start = address - backend.description.block_overhead_bytes,
             end = address + usable_bytes;
    uint64_t number =
        (start + WIRE_CENSUS_PERIOD_BYTES - WIRE_WINDOW_BYTES) / WIRE_CENSUS_PERIOD_BYTES;
    for (; number * WIRE_CENSUS_PERIOD_BYTES < end && census_is_on(); number++) {
        uint64_t window_start = number * WIRE_CENSUS_PERIOD_BYTES;
        uint64_t share = bytes_below((int64_t)(end - window_start)) -
                         bytes_below((int64_t)(start - window_start));
        uint64_t *window = find_window(number, sign > 0);
        if (window)
            add_shared(window, share * sign);
        if (sign > 0)
            releases_note_use(window_start, share);
    }
}

uint64_t census_window(uint64_t number)
{
    const uint64_t *window = find_window(number, false);
    return window ? load_relaxed(window) : 0;
}

void census_reindex(void)
{
    memset(directory, 0, sizeof directory);
    for (uint32_t index = 0; index < section_count(WIRE_CENSUS); index++)
        if (trace.census[index].key)
            enter(index, trace.census[index].key);
}
