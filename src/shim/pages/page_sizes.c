#include "shim/pages/page_sizes.h"

#include "shim/base/system.h"
#include "shim/pages/census_windows.h"
#include "wire/format.h"

#include <sys/mman.h>

// -n stands for n live samples, up to this, which is for good. INT8_MIN is left unused, so that the
// fast path has a value that equals no page's.
enum { NEVER_AGAIN = INT8_MIN + 1 };

_Static_assert(WIRE_SMALL_SIZES - 1 <= INT8_MAX, "every small size has a value");

_Alignas(WIRE_MAX_PAGE_BYTES) struct page_sizes page_sizes;

static bool is_on;
static uint32_t leaves_taken;

void page_sizes_start(void)
{
    system_call(madvise, &page_sizes, sizeof page_sizes, MADV_NOHUGEPAGE);
    system_call(madvise, &page_sizes, sizeof page_sizes, MADV_WIPEONFORK);
    store_relaxed(&is_on, true);
}

void page_sizes_stop(void)
{
    store_relaxed(&is_on, false);
    for (size_t i = 0; i < LENGTH_OF(page_sizes.leaf_starts); i++)
        if (load_relaxed(&page_sizes.leaf_starts[i]))
            store_relaxed(&page_sizes.leaf_starts[i], 0);
}

// NULL once all leaves are taken. Of two threads that race, one loses its leaf, and the other's
// serves both.
static int8_t *place_of(uintptr_t address)
{
    uint32_t *leaf_start = &page_sizes.leaf_starts[(uint16_t)(address >> 32)];
    uint32_t start = load_relaxed(leaf_start), taken = load_relaxed(&leaves_taken);
    while (!start && taken < PAGE_LEAVES - 1)
        if (compare_and_swap(&leaves_taken, &taken, taken + 1) &&
            compare_and_swap(leaf_start, &start, (taken + 1) * LEAF_PAGES))
            start = (taken + 1) * LEAF_PAGES;
    return start ? &page_sizes.steps[start + ((uint32_t)address >> PAGE_SIZES_SHIFT)] : NULL;
}

static int8_t steps_for(uintptr_t address, uint64_t usable_bytes)
{
    const uintptr_t bytes = 1 << PAGE_SIZES_SHIFT;
    bool is_plain = usable_bytes < WIRE_SMALL_BYTES && usable_bytes % WIRE_SMALL_STEP == 0 &&
                    !census_concerns(address & -bytes, bytes + usable_bytes);
    return (int8_t)(is_plain ? usable_bytes / WIRE_SMALL_STEP : 0);
}

void page_sizes_tell(const void *block, uint64_t usable_bytes, bool is_typical)
{
    if (!load_relaxed(&is_on))
        return;
    int8_t steps = (int8_t)(is_typical ? steps_for((uintptr_t)block, usable_bytes) : NEVER_AGAIN);
    int8_t seen = (int8_t)page_steps(block);
    if (seen == steps || (seen < 0 && is_typical))
        return;
    int8_t *place = place_of((uintptr_t)block);
    while (place && (seen >= 0 || !is_typical) && !compare_and_swap(place, &seen, steps))
        continue;
}

void page_sizes_count_sample(uintptr_t address, int change)
{
    int8_t *place = load_relaxed(&is_on) ? place_of(address) : NULL;
    int8_t seen = (int8_t)(place ? load_relaxed(place) : NEVER_AGAIN);
    while (seen != NEVER_AGAIN && (seen < 0 || change > 0) &&
           !compare_and_swap(place, &seen, (int8_t)((seen < 0 ? seen : 0) - change)))
        continue;
}

void page_sizes_reset(void)
{
    if (!load_relaxed(&is_on))
        return;
    system_discard(&page_sizes, sizeof page_sizes);
    leaves_taken = 0;
    page_sizes_start();
}
