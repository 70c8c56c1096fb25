// The table of live blocks against a plain array, and its rule for an address that is live twice.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/trace/live_blocks.h"

static struct full_event event_at(uint64_t address, enum full_event_type type)
{
    return (struct full_event){.address = address, .bytes = 20, .rounding_bytes = 4, .type = type};
}

static uint64_t add(struct live_blocks *blocks, uint64_t address, uint64_t tag)
{
    struct full_event event = event_at(address, FULL_MALLOC);
    return live_blocks_add(blocks, &event, tag).tag;
}

// Returns the tag of the block that went, or 0.
static uint64_t take(struct live_blocks *blocks, uint64_t address, enum full_event_type type)
{
    struct full_event event = event_at(address, type);
    struct live_block *block = live_blocks_find(blocks, &event);
    if (!block)
        return 0;
    uint64_t tag = block->tag;
    assert_int_equal(block->usable_bytes, 24);
    live_blocks_remove(blocks, block);
    return tag;
}

// Each address holds up to two blocks, older first, while the table grows and shifts under them.
static void it_agrees_with_an_array(void **state)
{
    (void)state;
    enum { ADDRESSES = 30000 };
    static uint64_t tags[ADDRESSES][2];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct live_blocks blocks;
    live_blocks_init(&blocks);
    for (uint64_t tag = 1; tag < 500000; tag++) {
        int number = g_rand_int_range(random, 0, ADDRESSES),
            action = g_rand_int_range(random, 0, 4);
        uint64_t address = 4096 + 16 * number, *older = &tags[number][0], *newer = older + 1;
        if (action == 0) {
            uint64_t *last = *newer ? newer : older;
            assert_int_equal(take(&blocks, address, FULL_FREE), *last);
            *last = 0;
        } else if (action == 1) {
            assert_int_equal(take(&blocks, address, FULL_REALLOC_FROM), *older);
            *older = *newer;
            *newer = 0;
        } else {
            assert_int_equal(add(&blocks, address, tag), *newer);
            *(*older ? newer : older) = tag;
        }
    }
    size_t count = 0;
    for (int i = 0; i < ADDRESSES; i++)
        count += (tags[i][0] != 0) + (tags[i][1] != 0);
    assert_int_equal(blocks.count, count);
    live_blocks_clear(&blocks);
}

static void its_size_follows_the_live_blocks(void **state)
{
    (void)state;
    struct live_blocks blocks;
    live_blocks_init(&blocks);
    size_t capacity = blocks.capacity;
    for (uint64_t i = 1; i < 200000; i++) {
        add(&blocks, 16 * i, i);
        if (i > 100)
            assert_int_equal(take(&blocks, 16 * (i - 100), FULL_FREE), i - 100);
    }
    assert_int_equal(blocks.capacity, capacity);
    live_blocks_clear(&blocks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_an_array),
        cmocka_unit_test(its_size_follows_the_live_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
