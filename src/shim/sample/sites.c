#include "shim/sample/sites.h"

#include "shim/base/sections.h"
#include "shim/base/system.h"
#include "shim/sample/unwind.h"

// Once a table is three quarters full, a new stack keeps only this many frames. Short stacks are
// few, so the rest of the table lasts, and the caller is still named.
enum { CROWDED_FRAMES = 6 };

// Open addressing with no removal, at most half full. An entry is a site, and site 0 has none.
static uint16_t index_entries[16384];

static bool is_crowded(enum wire_section_id id)
{
    return section_count(id) >= trace.header->sections[id].capacity / 4 * 3;
}

// The entry that holds this stack, or else the empty one where it belongs.
static uint16_t *entry_for(const wire_frame *frames, unsigned count, unsigned *site)
{
    uint64_t hash = count;
    for (unsigned i = 0; i < count; i++)
        hash = (hash << 7 | hash >> 57) + frames[i];
    for (size_t place = hash * 0x9e3779b97f4a7c15 >> 48;; place++) {
        uint16_t *entry = &index_entries[place % LENGTH_OF(index_entries)];
        *site = load_acquire(entry);
        const struct wire_site *record = &trace.sites[*site];
        if (!*site || (record->frame_count == count &&
                       !memcmp(&trace.frames[record->first_frame], frames, count * sizeof *frames)))
            return entry;
    }
}

// Of two threads that add the same stack, one wins and the other's record stays without samples.
static unsigned enter(unsigned candidate)
{
    const struct wire_site *record = &trace.sites[candidate];
    for (unsigned site;;) {
        uint16_t *entry = entry_for(&trace.frames[record->first_frame], record->frame_count, &site);
        if (site)
            return site;
        if (compare_and_swap(entry, &(uint16_t){0}, candidate))
            return candidate;
    }
}

static unsigned add(const struct stack *stack)
{
    uint32_t first = section_append(WIRE_FRAMES, stack->count);
    if (first == NO_RECORD)
        return WIRE_UNKNOWN_SITE;
    memcpy(&trace.frames[first], stack->frames, stack->count * sizeof *stack->frames);
    uint32_t site = section_append(WIRE_SITES, 1);
    if (site == NO_RECORD)
        return WIRE_UNKNOWN_SITE;
    trace.sites[site].first_frame = first;
    trace.sites[site].cut_short = stack->cut_short;
    store_release(&trace.sites[site].frame_count, stack->count);
    return enter(site);
}

static unsigned find_cut(struct stack *stack, unsigned frames)
{
    unsigned site;
    if (stack->count > frames) {
        stack->count = frames;
        stack->cut_short = true;
    }
    entry_for(stack->frames, stack->count, &site);
    return site;
}

static unsigned find_or_add(struct stack *stack)
{
    unsigned site = find_cut(stack, WIRE_MAX_FRAMES);
    if (!site && (is_crowded(WIRE_SITES) || is_crowded(WIRE_FRAMES)))
        site = find_cut(stack, CROWDED_FRAMES);
    return site ? site : add(stack);
}

unsigned sites_find_current(void)
{
    struct stack stack;
    unwind_stack(&stack);
    return stack.count && section_extend(WIRE_SITES, 1) ? find_or_add(&stack) : WIRE_UNKNOWN_SITE;
}

unsigned sites_find_mapper(void)
{
    enum { WHOLE_STACKS = 16, CALLER_FRAMES = 2 };
    static uint8_t stacks_by_function[256];
    struct stack stack;
    unwind_stack(&stack);
    if (!stack.count || !section_extend(WIRE_SITES, 1))
        return WIRE_UNKNOWN_SITE;
    unsigned site = find_cut(&stack, WIRE_MAX_FRAMES);
    if (site)
        return site;
    uint8_t *stacks = &stacks_by_function[stack.frames[0] * 0x9e3779b97f4a7c15 >> 56];
    if (load_relaxed(stacks) < WHOLE_STACKS)
        add_shared(stacks, 1);
    else
        site = find_cut(&stack, CALLER_FRAMES);
    return site ? site : find_or_add(&stack);
}

void sites_reindex(void)
{
    system_discard(index_entries, sizeof index_entries);
    for (uint32_t site = 0; site < section_count(WIRE_SITES); site++) {
        struct wire_site *record = &trace.sites[site];
        bool is_whole = record->frame_count &&
                        record->first_frame + record->frame_count <= section_count(WIRE_FRAMES);
        *record = (struct wire_site){.first_frame = is_whole ? record->first_frame : 0,
                                     .frame_count = is_whole ? record->frame_count : 0,
                                     .cut_short = record->cut_short};
        if (is_whole)
            enter(site);
    }
}
