#include "model/trace/live_blocks.h"

enum { FIRST_BITS = 12 };

void live_blocks_init(struct live_blocks *blocks)
{
    *blocks = (struct live_blocks){
        .places = g_new0(struct live_block, 1 << FIRST_BITS),
        .capacity = 1 << FIRST_BITS,
        .shift = 64 - FIRST_BITS,
        .multiplier = (uint64_t)g_random_int() << 32 | g_random_int() | 1,
    };
}

void live_blocks_clear(struct live_blocks *blocks)
{
    g_clear_pointer(&blocks->places, g_free);
}

static size_t after(const struct live_blocks *blocks, size_t place)
{
    return (place + 1) & (blocks->capacity - 1);
}

static struct live_block put(struct live_blocks *blocks, struct live_block block)
{
    size_t place = live_blocks_home(blocks, block.address);
    for (unsigned twins = 0; blocks->places[place].address; place = after(blocks, place))
        if (blocks->places[place].address == block.address && ++twins == 2)
            break;
    struct live_block replaced = blocks->places[place];
    blocks->count += !replaced.address;
    blocks->places[place] = block;
    return replaced;
}

// Starts at an empty place, so that blocks at one address keep their order.
static void grow(struct live_blocks *blocks)
{
    struct live_blocks old = *blocks;
    blocks->capacity *= 2;
    blocks->shift--;
    blocks->count = 0;
    blocks->places = g_new0(struct live_block, blocks->capacity);

    size_t start = 0;
    while (old.places[start].address)
        start++;
    for (size_t place = after(&old, start); place != start; place = after(&old, place))
        if (old.places[place].address)
            put(blocks, old.places[place]);
    g_free(old.places);
}

struct live_block live_blocks_add(struct live_blocks *blocks, const struct full_event *allocation,
                                  uint64_t tag)
{
    if (blocks->count >= blocks->capacity / 8 * 5)
        grow(blocks);
    return put(blocks, (struct live_block){allocation->address,
                                           allocation->bytes + allocation->rounding_bytes, tag});
}

struct live_block *live_blocks_find(struct live_blocks *blocks, const struct full_event *event)
{
    struct live_block *found = NULL;
    for (size_t place = live_blocks_home(blocks, event->address); blocks->places[place].address;
         place = after(blocks, place)) {
        if (blocks->places[place].address != event->address)
            continue;
        found = &blocks->places[place];
        if (event->type == FULL_REALLOC_FROM)
            break;
    }
    return found;
}

// Moves the blocks behind it up, as far as their homes allow, so no search meets a gap.
void live_blocks_remove(struct live_blocks *blocks, struct live_block *block)
{
    size_t gap = block - blocks->places, mask = blocks->capacity - 1;
    for (size_t place = after(blocks, gap); blocks->places[place].address;
         place = after(blocks, place)) {
        size_t home = live_blocks_home(blocks, blocks->places[place].address);
        if (((place - home) & mask) >= ((place - gap) & mask)) {
            blocks->places[gap] = blocks->places[place];
            gap = place;
        }
    }
    blocks->places[gap] = (struct live_block){0};
    blocks->count--;
}
