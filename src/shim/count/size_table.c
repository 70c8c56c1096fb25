#include "shim/count/size_table.h"

#include "shim/base/system.h"
#include "shim/pages/census_windows.h"
#include "shim/pages/page_sizes.h"
#include "wire/slot.h"

#include <sys/mman.h>

// A padded build of mimalloc reports exactly the size that was asked for, so no request is learnt
// before the backend is known, or has been seen, to round one up.
static enum { UNPROVEN, ROUNDS_UP, CONTRADICTED } trust;

struct size_table size_table;

void size_table_start(bool always_rounds_up)
{
    trust = always_rounds_up ? ROUNDS_UP : UNPROVEN;
    uintptr_t start = page_floor((uintptr_t)size_table.by_request);
    system_call(madvise, start, (uintptr_t)size_table.margin_after - start, MADV_WIPEONFORK);
}

static void fill(union size_entry *place, size_t usable_bytes)
{
    union size_entry entry = {.clearance = census_clearance(usable_bytes) - UINT32_MAX};
    entry.counts_offset = offsetof(struct wire_slot, classes) +
                          wire_size_class(usable_bytes) * sizeof(struct wire_class_counts);
    entry.usable_bytes = usable_bytes;
    store_relaxed(&place->clearance, entry.clearance);
}

// All sizes within a step are in one class.
void size_table_learn_usable(size_t usable_bytes)
{
    size_t index = size_table_index(usable_bytes);
    if (usable_bytes - 1 < SIZE_MAX_USABLE_BYTES &&
        !load_relaxed(&size_table.by_usable[index].clearance))
        fill(&size_table.by_usable[index], index * SIZE_STEP);
    if (!load_relaxed(&size_table.small_clearance))
        store_relaxed(&size_table.small_clearance, census_clearance(WIRE_SMALL_BYTES));
}

static void give_up(void)
{
    store_release(&trust, CONTRADICTED);
    for (size_t i = 0; i < LENGTH_OF(size_table.by_request); i++)
        store_relaxed(&size_table.by_request[i].clearance, 0);
    page_sizes_stop();
}

static void fill_request(size_t index, size_t usable_bytes)
{
    fill(&size_table.by_request[index], usable_bytes);
    if (usable_bytes >= WIRE_SMALL_BYTES || usable_bytes % WIRE_SMALL_STEP)
        return;
    for (size_t i = 0; i < SIZE_STEP; i++)
        store_relaxed(&size_table.small_steps[index * SIZE_STEP - i],
                      usable_bytes / WIRE_SMALL_STEP - INT8_MIN);
}

void size_table_learn_request(size_t requested_bytes, size_t usable_bytes)
{
    __typeof__(trust) seen = load_acquire(&trust);
    if (seen == UNPROVEN && usable_bytes > requested_bytes)
        compare_and_swap(&trust, &seen, ROUNDS_UP);
    if (seen == CONTRADICTED || !requested_bytes || requested_bytes > SIZE_MAX_REQUEST_BYTES)
        return;
    size_t index = size_table_index(requested_bytes);
    size_t known = size_table.by_request[index].usable_bytes;
    if (usable_bytes % SIZE_STEP || usable_bytes < requested_bytes ||
        (known && known != usable_bytes))
        give_up();
    else if (seen == ROUNDS_UP && !known && usable_bytes <= UINT16_MAX)
        fill_request(index, usable_bytes);
}

void size_table_learn_page(const void *block, size_t usable_bytes, bool is_typical)
{
    if (!is_typical || load_acquire(&trust) == ROUNDS_UP)
        page_sizes_tell(block, usable_bytes, is_typical);
}
