#include "shim/pages/census.h"

#include "shim/backends/backend.h"
#include "shim/base/sections.h"
#include "shim/base/system.h"
#include "shim/base/tracing.h"
#include "shim/pages/releases.h"

// Open addressing over the leaves, with no removal. An entry is a leaf's index + 1.
static uint16_t directory[2048];

static bool is_inherited;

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

// The blocks that came or went between the tool's walk and the attach are miscounted. A page that
// can go neither below empty nor above full sheds that error as it is used.
static void add_within_bounds(uint64_t *window, uint64_t share, int sign)
{
    uint64_t seen = load_relaxed(window), sum;
    do {
        sum = 0;
        for (unsigned page = 0; page < WIRE_WINDOW_PAGES; page++)
            sum |= (uint64_t)wire_window_live_bytes(seen + share * sign, page) << 16 * page;
    } while (!compare_and_swap(window, &seen, sum));
}

void census_count(uintptr_t address, uint64_t usable_bytes, int sign)
{
    uint64_t start = address - backend.description.block_overhead_bytes,
             end = address + usable_bytes;
    uint64_t number = wire_first_window(start);
    for (; number * WIRE_CENSUS_PERIOD_BYTES < end && census_is_on(); number++) {
        uint64_t window_start = number * WIRE_CENSUS_PERIOD_BYTES;
        uint64_t share = wire_window_share(number, start, end);
        uint64_t *window = find_window(number, sign > 0);
        if (window && is_inherited)
            add_within_bounds(window, share, sign);
        else if (window)
            add_shared(window, share * sign);
        if (sign > 0)
            releases_note_use(window_start, share);
    }
}

__attribute__((noinline, flatten)) bool census_count_at_once(uintptr_t address,
                                                             uint64_t usable_bytes, int sign)
{
    uint64_t start = address - backend.description.block_overhead_bytes;
    uint64_t number = wire_first_window(start);
    uint64_t *window = tracing_is_late ? NULL : find_window(number, false);
    if (!window)
        return false;
    uint64_t share = wire_window_share(number, start, address + usable_bytes);
    add_shared(window, share * sign);
    if (sign > 0)
        releases_note_use(number * WIRE_CENSUS_PERIOD_BYTES, share);
    return true;
}

void census_inherit(uint64_t number, uint64_t word)
{
    uint64_t *window = find_window(number, true);
    if (window)
        add_within_bounds(window, word, +1);
    is_inherited = true;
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
