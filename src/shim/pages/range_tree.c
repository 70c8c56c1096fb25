// A treap: a search tree by address, and a heap by a hash of each record's index, which keeps it
// balanced whatever the order of the addresses.
#include "shim/pages/range_tree.h"

#include "shim/base/invariant.h"
#include "shim/base/sections.h"

// A record's index + 1, or 0 for none.
typedef uint32_t node;

static struct {
    node lower, higher;
} links[WIRE_MAX_RANGES + 1];

static node root;
static node unused; // a list, through `lower`

static struct wire_range *range_of(node at)
{
    return &trace.ranges[at - 1];
}

static uint32_t rank_of(node at)
{
    uint64_t hash = at * 0x9e3779b97f4a7c15;
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> 32;
}

static node *link_towards(node at, uint64_t start)
{
    return start < range_of(at)->start ? &links[at].lower : &links[at].higher;
}

const struct wire_range *range_tree_above(uint64_t address)
{
    node found = 0;
    for (node at = root; at;) {
        bool is_above = range_of(at)->end > address;
        found = is_above ? at : found;
        at = is_above ? links[at].lower : links[at].higher;
    }
    return found ? range_of(found) : NULL;
}

// The new node takes the place of the first that it outranks, whose tree is split between its
// sides.
static void enter(node new)
{
    uint64_t start = range_of(new)->start;
    node *place = &root, *lower = &links[new].lower, *higher = &links[new].higher;
    while (*place && rank_of(*place) > rank_of(new))
        place = link_towards(*place, start);
    for (node at = *place, *next; at; at = *next) {
        node **side = range_of(at)->start < start ? &lower : &higher;
        next = link_towards(at, start);
        **side = at;
        *side = next;
    }
    *lower = *higher = 0;
    *place = new;
}

static void put_aside(node at)
{
    *range_of(at) = (struct wire_range){0};
    links[at].lower = unused;
    unused = at;
}

bool range_tree_add(struct wire_range range)
{
    invariant(range.start < range.end);
    invariant(!range_tree_above(range.start) || range_tree_above(range.start)->start >= range.end);
    node new = unused ?: section_append(WIRE_RANGES, 1) + 1;
    if (new == (node)(NO_RECORD + 1))
        return false;
    unused = unused ? links[unused].lower : 0;
    *range_of(new) = range;
    enter(new);
    return true;
}

// Its two sides are joined, the higher rank on top.
void range_tree_remove(const struct wire_range *range)
{
    node old = range - trace.ranges + 1, *place = &root;
    while (*place != old)
        place = link_towards(*place, range->start);
    node lower = links[old].lower, higher = links[old].higher;
    while (lower && higher) {
        node *top = rank_of(lower) > rank_of(higher) ? &lower : &higher;
        *place = *top;
        place = top == &lower ? &links[lower].higher : &links[higher].lower;
        *top = *place;
    }
    *place = lower ?: higher;
    put_aside(old);
}

void range_tree_reindex(void)
{
    root = unused = 0;
    for (node at = section_count(WIRE_RANGES); at > 0; at--) {
        if (range_of(at)->end)
            enter(at);
        else
            put_aside(at);
    }
}
