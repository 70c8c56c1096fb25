#include "shim/base/sections.h"

#include "shim/base/clock.h"
#include "shim/base/invariant.h"
#include "shim/base/settings.h"
#include "shim/base/share.h"
#include "shim/base/system.h"

#include <linux/futex.h>
#include <sys/mman.h>

// Linux 5.14
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

// How long a full file system is left alone before the next try.
static const uint64_t RETRY_NS = 100 * MS_NS;

// A trace starts with the shared slot and the first thread's, and with only the first events of
// their rings. Their other pages would be a third of an idle child's trace.
enum {
    FIRST_SLOTS = 2,
    FIRST_EVENTS = 32,
    SLOT_HEAD_BYTES = offsetof(struct wire_slot, ring.events[FIRST_EVENTS]),
};
_Static_assert(offsetof(struct wire_slot, ring.events[WIRE_RING_EVENTS]) ==
                   sizeof(struct wire_slot),
               "the ring ends a slot");

struct mapped_trace trace;

static uint64_t ready_bytes[WIRE_SECTIONS];
static uint64_t retry_at_ns;

struct layout sections_lay_out(uint32_t max_slots, bool with_streams)
{
#define X(id, name, type, room) {.record_bytes = sizeof(type), .capacity = (room)},
    struct layout layout = {WIRE_MAX_PAGE_BYTES, {WIRE_SECTION_TABLE(X)}};
#undef X
    uint32_t *slots = &layout.sections[WIRE_SLOTS].capacity;
    *slots = max_slots < *slots ? max_slots : *slots;
    layout.sections[WIRE_STREAMS].capacity = with_streams ? *slots : 0;
    for (struct wire_section *section = layout.sections; section < layout.sections + WIRE_SECTIONS;
         section++) {
        uint64_t bytes = (uint64_t)section->record_bytes * section->capacity;
        section->offset = layout.file_bytes;
        layout.file_bytes +=
            (bytes + WIRE_MAX_PAGE_BYTES - 1) / WIRE_MAX_PAGE_BYTES * WIRE_MAX_PAGE_BYTES;
    }
    return layout;
}

// For kernels without MADV_POPULATE_WRITE. A futex operation that ors in 0 makes the kernel write
// to the page, change nothing, and report a fault as an error.
static long touch_from_kernel(char *start, size_t bytes)
{
    long result = 0;
    for (char *page = start; page < start + bytes && result >= 0; page += page_bytes)
        result = system_call(futex, page, FUTEX_WAKE_OP, 0, 0, page,
                             FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_LT, 0));
    return result < 0 ? result : 0;
}

// Two threads may do this for the same pages at once.
static long populate(char *start, size_t bytes)
{
    long result = system_call(mprotect, start, bytes, PROT_READ | PROT_WRITE);
    if (result < 0)
        return result;
    result = settings.without[FACILITY_POPULATE]
                 ? -EINVAL
                 : system_call(madvise, start, bytes, MADV_POPULATE_WRITE);
    if (result == -EINVAL)
        result = touch_from_kernel(start, bytes);
    return result == -EFAULT ? -ENOSPC : result;
}

static long make_ready(enum wire_section_id id, uint32_t count)
{
    uint64_t ready = load_acquire(&ready_bytes[id]);
    uint64_t wanted = page_ceiling((uint64_t)count * trace.header->sections[id].record_bytes);
    if (wanted <= ready)
        return 0;
    if (!share_allows(sections_resident_bytes(), wanted - ready))
        return -EDQUOT;
    long result = populate((char *)section_record(id, 0) + ready, wanted - ready);
    if (result == 0) {
        raise_shared(&ready_bytes[id], wanted);
        raise_shared(&trace.header->resident_bytes, sections_resident_bytes());
    }
    return result;
}

static bool prepare(enum wire_section_id id, uint64_t count)
{
    struct wire_section *section = &trace.header->sections[id];
    if (count * section->record_bytes <= load_acquire(&ready_bytes[id]) &&
        count <= section->capacity)
        return true;
    if (count <= section->capacity && !load_relaxed(&system_is_forbidden) &&
        clock_coarse_ns() >= load_relaxed(&retry_at_ns)) {
        long result = make_ready(id, count);
        if (result == 0)
            return true;
        store_relaxed(&retry_at_ns, clock_coarse_ns() + RETRY_NS);
        note_limit(WIRE_LIMIT_NO_SPACE, result);
    }
    return false;
}

bool sections_prepare_event(uint64_t number)
{
    return number < FIRST_EVENTS || prepare(WIRE_SLOTS, FIRST_SLOTS);
}

bool section_prepare(enum wire_section_id id, uint64_t count)
{
    struct wire_section *section = &trace.header->sections[id];
    if ((id == WIRE_SLOTS && count <= FIRST_SLOTS) || prepare(id, count))
        return true;
    if (load_relaxed(&section->refused) < INT32_MAX)
        add_shared(&section->refused, 1);
    return false;
}

long sections_open(char *mapping, const struct layout *layout)
{
    char *slots = mapping + layout->sections[WIRE_SLOTS].offset;
    bool has_small_pages = sizeof(struct wire_slot) % page_bytes == 0;
    uint64_t whole_bytes =
        has_small_pages ? 0 : page_ceiling(FIRST_SLOTS * sizeof(struct wire_slot));
    long result = populate(mapping, page_ceiling(sizeof *trace.header));
    if (result == 0 && whole_bytes)
        result = populate(slots, whole_bytes);
    for (size_t i = 0; i < FIRST_SLOTS && result == 0 && !whole_bytes; i++)
        result = populate(slots + i * sizeof(struct wire_slot), page_ceiling(SLOT_HEAD_BYTES));
    if (result < 0)
        return result;
    memset(ready_bytes, 0, sizeof ready_bytes);
    ready_bytes[WIRE_SLOTS] = whole_bytes;
    retry_at_ns = 0;
    trace.header = (struct wire_header *)mapping;
    trace.header->version = WIRE_VERSION;
    trace.header->header_bytes = sizeof *trace.header;
    trace.header->file_bytes = layout->file_bytes;
    trace.header->section_count = WIRE_SECTIONS;
    memcpy(trace.header->sections, layout->sections, sizeof layout->sections);
#define X(id, name, type, capacity) trace.name = section_record(WIRE_##id, 0);
    WIRE_SECTION_TABLE(X)
#undef X
    trace.header->sections[WIRE_SLOTS].count = 1;
    trace.header->resident_bytes = sections_resident_bytes();
    return 0;
}

static bool is_ready(enum wire_section_id id)
{
    const struct wire_section *section = &trace.header->sections[id];
    uint64_t count = section_count(id);
    return count <= section->capacity &&
           (count * section->record_bytes <= load_acquire(&ready_bytes[id]) ||
            (id == WIRE_SLOTS && count <= FIRST_SLOTS));
}

uint32_t section_append(enum wire_section_id id, uint32_t count)
{
    invariant(is_ready(id));
    uint32_t first = section_count(id);
    while (section_prepare(id, (uint64_t)first + count))
        if (compare_and_swap(&trace.header->sections[id].count, &first, first + count))
            return first;
    return NO_RECORD;
}

bool section_extend(enum wire_section_id id, uint32_t count)
{
    invariant(is_ready(id));
    if (count <= section_count(id))
        return true;
    if (!section_prepare(id, count))
        return false;
    raise_shared(&trace.header->sections[id].count, count);
    return true;
}

void *section_record(enum wire_section_id id, uint32_t index)
{
    const struct wire_section *section = &trace.header->sections[id];
    return (char *)trace.header + section->offset + (uint64_t)index * section->record_bytes;
}

void sections_copy_to(char *copy)
{
    memcpy(copy, trace.header, sizeof *trace.header);
    for (enum wire_section_id id = 0; id < WIRE_SECTIONS; id++)
        memcpy(copy + trace.header->sections[id].offset, section_record(id, 0),
               load_acquire(&ready_bytes[id]));
    for (size_t i = 0; i < FIRST_SLOTS; i++)
        memcpy(copy + ((char *)&trace.slots[i] - (char *)trace.header), &trace.slots[i],
               SLOT_HEAD_BYTES);
}

uint64_t sections_resident_bytes(void)
{
    uint64_t bytes = page_ceiling(sizeof *trace.header);
    for (size_t id = 0; id < WIRE_SECTIONS; id++)
        bytes += load_relaxed(&ready_bytes[id]);
    bool has_only_heads = !load_relaxed(&ready_bytes[WIRE_SLOTS]);
    return bytes + (has_only_heads ? FIRST_SLOTS * page_ceiling(SLOT_HEAD_BYTES) : 0);
}

void note_limit(enum wire_limit_id limit, long error)
{
    struct wire_limit *record = &trace.header->limits[limit];
    if (load_relaxed(&record->times) < INT32_MAX && add_shared(&record->times, 1) == 1) {
        record->time_ns = clock_ns();
        record->error = (int32_t)-error;
    }
}
