#include "shim/sample/live_samples.h"

#include "shim/base/invariant.h"
#include "shim/base/sections.h"
#include "shim/base/system.h"
#include "shim/pages/page_sizes.h"

// An address may sit anywhere in two adjacent buckets, all of which a search reads, so removal
// needs no tombstone. An entry is 16 bits of the address's hash above the record's index + 1.
enum { BUCKETS = 8192, BUCKET_ENTRIES = 16, SEARCHED_ENTRIES = 2 * BUCKET_ENTRIES };

uint8_t sample_filter[SAMPLE_FILTER_ENTRIES];
static _Alignas(64) uint32_t entries[(BUCKETS + 1) * BUCKET_ENTRIES];

// A stack of unused records. The top holds a record's index + 1 below a count of pops, which keeps
// a slow pop from succeeding on a top that was popped and pushed again.
static uint64_t unused_top;
static uint16_t unused_below[UINT16_MAX + 1];

static uint32_t live_count;

static uint32_t take_record(void)
{
    uint64_t top = load_acquire(&unused_top);
    while ((uint16_t)top) {
        uint64_t next = (top | UINT16_MAX) + 1 + load_relaxed(&unused_below[(uint16_t)top]);
        if (compare_and_swap(&unused_top, &top, next))
            return (uint16_t)top - 1;
    }
    return section_append(WIRE_SAMPLES, 1);
}

static void return_record(uint32_t index)
{
    store_relaxed(&trace.samples[index].seal, 0);
    uint64_t top = load_relaxed(&unused_top);
    do
        store_relaxed(&unused_below[index + 1], (uint16_t)top);
    while (!compare_and_swap(&unused_top, &top, (top & ~(uint64_t)UINT16_MAX) | (index + 1)));
}

// A count that reaches the top stays there.
static void adjust_filter(uintptr_t address, int change)
{
    uint8_t *entry = sample_filter_entry(address), count = load_relaxed(entry);
    while (count < UINT8_MAX && !compare_and_swap(entry, &count, count + change))
        continue;
    page_sizes_count_sample(address, change);
}

static uint32_t *bucket_of(uintptr_t address, uint32_t *tag)
{
    uint64_t hash = address * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    *tag = (uint32_t)(hash >> 16) & 0xffff0000;
    return &entries[(hash >> 48) % BUCKETS * BUCKET_ENTRIES];
}

bool live_samples_add(const struct wire_sample *sample)
{
    uint32_t index = take_record(), tag;
    if (index == NO_RECORD)
        return false;
    wire_write_sealed(&trace.samples[index], sample, sizeof *sample);
    uint32_t *bucket = bucket_of(sample->address, &tag);
    for (unsigned i = 0; i < SEARCHED_ENTRIES; i++) {
        uint32_t empty = 0;
        if (!load_relaxed(&bucket[i]) && compare_and_swap(&bucket[i], &empty, tag | (index + 1))) {
            adjust_filter(sample->address, +1);
            add_shared(&live_count, 1);
            return true;
        }
    }
    return_record(index);
    add_shared(&trace.header->sections[WIRE_SAMPLES].refused, 1);
    return false;
}

bool live_samples_take(uintptr_t address, struct wire_sample *sample)
{
    uint32_t tag, *bucket = bucket_of(address, &tag);
    for (unsigned i = 0; i < SEARCHED_ENTRIES; i++) {
        uint32_t entry = load_acquire(&bucket[i]), index = (entry ^ tag) - 1;
        if (!entry || index >= UINT16_MAX ||
            load_relaxed(&trace.samples[index].address) != address ||
            !compare_and_swap(&bucket[i], &entry, 0))
            continue;
        *sample = trace.samples[index];
        invariant(wire_is_sealed(sample, sizeof *sample) && live_samples_may_hold(address));
        adjust_filter(address, -1);
        add_shared(&live_count, -1);
        return_record(index);
        return true;
    }
    return false;
}

uint32_t live_samples_count(void)
{
    return load_relaxed(&live_count);
}

void live_samples_reset(void)
{
    system_discard(sample_filter, sizeof sample_filter);
    system_discard(entries, sizeof entries);
    page_sizes_reset();
    unused_top = live_count = 0;
}
