// sources: src/shim/pages/ranges.c src/shim/base/sections.c src/shim/base/clock.c
// sources: src/shim/pages/range_tree.c src/shim/base/lookup.c src/shim/base/system.c
#include "shim_fixture.h"

#include "shim/pages/range_tree.h"
#include "shim/pages/ranges.h"

#include <string.h>

enum { PAGES = 200, PAGE = 4096 };

// What each page should be. One that is not mapped is all zeros.
static struct page {
    bool mapped, accessible, is_file;
    uint8_t owner, arena;
} model[PAGES];

static struct wire_range range_of(uint64_t first, uint64_t end, struct page page)
{
    return (struct wire_range){first * PAGE, end * PAGE,      page.arena,
                               page.owner,   page.accessible, .is_file = page.is_file};
}

static void change_both(uint64_t *seed)
{
    uint64_t first = random_below(seed, PAGES), end = first + 1 + random_below(seed, 20);
    struct page page = {true, random_below(seed, 2), !random_below(seed, 4), random_below(seed, 2),
                        random_below(seed, 2)};
    int protection = page.accessible ? PROT_READ << random_below(seed, 2) : PROT_NONE;
    uint64_t type = random_below(seed, 4);
    end = end < PAGES ? end : PAGES;
    if (type == 0)
        ranges_put(range_of(first, end, page));
    else if (type == 1)
        ranges_unmap(first * PAGE, end * PAGE);
    else if (type == 2)
        ranges_protect(first * PAGE, end * PAGE, protection);
    else
        ranges_label(first * PAGE, end * PAGE, page.arena);

    for (struct page *old = model + first; old < model + end; old++)
        if (type < 2)
            *old = type == 0 ? page : (struct page){0};
        else if (old->mapped && type == 2)
            old->accessible =
                old->is_file ? old->accessible || protection == PROT_WRITE : page.accessible;
        else if (old->mapped)
            old->arena = page.arena;
}

// The map has exactly one range for each run of like pages.
static void compare(void)
{
    uint32_t count = 0;
    for (uint64_t first = 0, end = 0; first < PAGES; first = end) {
        while (end < PAGES && !memcmp(&model[end], &model[first], sizeof *model))
            end++;
        struct wire_range run = range_of(first, end, model[first]);
        if (model[first].mapped)
            assert_memory_equal(range_tree_above(run.start), &run, sizeof run);
        count += model[first].mapped;
    }
    for (uint32_t i = 0; i < section_count(WIRE_RANGES); i++)
        count -= trace.ranges[i].end != 0;
    assert_int_equal(count, 0);
    assert_in_range(section_count(WIRE_RANGES), 0, PAGES);
    assert_int_equal(trace.header->ranges_version % 2, 0);
}

static void follows_random_changes(void **state)
{
    (void)state;
    memset(model, 0, sizeof model);
    range_tree_reindex();
    for (uint64_t seed = 1, turn = 0; turn < 20000; turn++) {
        change_both(&seed);
        if (turn % 100 == 0)
            range_tree_reindex();
        compare();
    }
}

// As when a signal handler maps memory in the middle of a change.
static void changes_wait_in_order_while_the_map_is_held(void **state)
{
    (void)state;
    memset(model, 0, sizeof model);
    range_tree_reindex();
    for (uint64_t seed = 2, round = 0; round < 100; round++) {
        assert_true(ranges_hold(0));
        for (int turn = 0; turn < 100; turn++)
            change_both(&seed);
        ranges_release();
        compare();
    }
    assert_int_equal(trace.header->limits[WIRE_LIMIT_RANGES_LOST].times, 0);
}

// Addresses in order are what unbalances a plain search tree: this would take minutes.
static void a_full_map_says_so(void **state)
{
    (void)state;
    range_tree_reindex();
    uint32_t capacity = trace.header->sections[WIRE_RANGES].capacity;
    for (uint64_t i = 0; i < capacity + 5; i++)
        ranges_map(2 * i * PAGE, (2 * i + 1) * PAGE, WIRE_OWNER_PROGRAM, true, WIRE_NO_ARENA);
    assert_int_equal(section_count(WIRE_RANGES), capacity);
    assert_int_equal(trace.header->limits[WIRE_LIMIT_RANGES_LOST].times, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_TRACE(follows_random_changes),
        TEST_WITH_TRACE(changes_wait_in_order_while_the_map_is_held),
        TEST_WITH_TRACE(a_full_map_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
