// The blocks that are alive at one point of a walk over a full trace, by address. A GHashTable
// would take an allocation per block and could not prefetch; a heap may have a hundred million.
//
// An address can be live twice. A realloc's events reach the stream after the call, when another
// thread may already have been given the old address; and the free of a block may have been lost.
// So a realloc takes the older of two blocks, and a free the newer.
#pragma once

#include "trace/full/events.h"

struct live_block {
    uint64_t address; // 0: an empty place
    uint64_t usable_bytes;
    uint64_t tag; // the caller's
};

// Linear probing, at most 5/8 full. Blocks at one address lie in the order of their allocation.
struct live_blocks {
    struct live_block *places;
    size_t capacity, count;
    unsigned shift;
    uint64_t multiplier; // random, so that no file can choose its collisions
};

void live_blocks_init(struct live_blocks *blocks);
void live_blocks_clear(struct live_blocks *blocks);

// A third block at one address replaces the second. Returns that one, or else a block at address 0.
struct live_block live_blocks_add(struct live_blocks *blocks, const struct full_event *allocation,
                                  uint64_t tag);

// The block that a free or a FULL_TOUCHED is about, valid until the next change. NULL if none is.
struct live_block *live_blocks_find(struct live_blocks *blocks, const struct full_event *event);

void live_blocks_remove(struct live_blocks *blocks, struct live_block *block);

static inline size_t live_blocks_home(const struct live_blocks *blocks, uint64_t address)
{
    return (address ^ address >> 17) * blocks->multiplier >> blocks->shift;
}

// Call it for the event at index `now`, to have the place of a later one in the cache in time.
static inline void live_blocks_prefetch(const struct live_blocks *blocks,
                                        const struct full_event *events, size_t now, size_t count)
{
    if (now + 8 < count)
        __builtin_prefetch(&blocks->places[live_blocks_home(blocks, events[now + 8].address)]);
}
