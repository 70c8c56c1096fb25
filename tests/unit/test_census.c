// sources: src/shim/pages/census.c src/shim/pages/census_windows.c src/shim/pages/releases.c
// sources: src/shim/pages/own_pages.c src/shim/base/sections.c src/shim/base/clock.c
// sources: src/shim/base/lookup.c src/shim/base/system.c
#include "shim_fixture.h"

#include "shim/backends/backend.h"
#include "shim/pages/census.h"
#include "shim/pages/own_pages.h"
#include "shim/pages/releases.h"

#include <string.h>

struct backend backend;
bool tracing_is_late;

static const uint64_t PERIOD = WIRE_CENSUS_PERIOD_BYTES;

static int start(void **state)
{
    int result = open_empty_trace(state);
    settings.sample_bytes = 1;
    backend.owns[ENTRY_USABLE_SIZE] = true;
    backend.description.block_overhead_bytes = 8;
    census_reindex();
    census_start();
    own_pages_start();
    return result;
}

static uint64_t overlap(uint64_t start, uint64_t end, uint64_t page)
{
    uint64_t low = start > page ? start : page, high = end < page + 4096 ? end : page + 4096;
    return high > low ? high - low : 0;
}

// Blocks around the edges of windows, up to the top of a 48-bit address space.
static void every_block_in_a_window_is_counted_to_the_byte(void **state)
{
    (void)state;
    for (uint64_t seed = 1, turn = 0; turn < 200000; turn++) {
        uint64_t number = (((uint64_t)1 << 48) / PERIOD - 3) >> random_below(&seed, 20);
        uint64_t bytes = 1 + random_below(&seed, (uint64_t)1 << (4 + random_below(&seed, 18)));
        uint64_t address =
            number * PERIOD - bytes - 100 + random_below(&seed, bytes + WIRE_WINDOW_BYTES + 200);
        bool concerned = census_concerns(address, bytes);
        if (concerned)
            census_count(address, bytes, +1);
        for (unsigned page = 0; page < WIRE_WINDOW_PAGES; page++)
            assert_int_equal(wire_window_live_bytes(census_window(number), page),
                             overlap(address - 8, address + bytes, number * PERIOD + page * 4096));
        if (concerned)
            census_count(address, bytes, -1);
        assert_int_equal(census_window(number), 0);
    }
}

static void the_short_way_counts_the_same_once_a_window_has_room(void **state)
{
    (void)state;
    assert_false(census_count_at_once(PERIOD + 8, 100, +1));
    assert_int_equal(census_window(1), 0);
    census_count(PERIOD + 8, 100, +1);
    census_count(PERIOD + 8, 100, -1);
    for (uint64_t seed = 1, turn = 0; turn < 50000; turn++) {
        uint64_t bytes = 1 + random_below(&seed, (uint64_t)1 << (4 + random_below(&seed, 13)));
        uint64_t address =
            PERIOD - bytes - 100 + random_below(&seed, bytes + WIRE_WINDOW_BYTES + 200);
        assert_true(census_count_at_once(address, bytes, +1));
        for (unsigned page = 0; page < WIRE_WINDOW_PAGES; page++)
            assert_int_equal(wire_window_live_bytes(census_window(1), page),
                             overlap(address - 8, address + bytes, PERIOD + page * 4096));
        assert_true(census_count_at_once(address, bytes, -1));
        assert_int_equal(census_window(1) | census_window(2), 0);
    }
    tracing_is_late = true;
    assert_false(census_count_at_once(PERIOD + 8, 100, +1));
    tracing_is_late = false;
}

static void few_other_blocks_concern_it(void **state)
{
    (void)state;
    unsigned concerned = 0;
    for (uint64_t i = 0; i < 1000000; i++)
        concerned += census_concerns(0x7f0000000000 + 272 * i, 264);
    assert_in_range(concerned, 15000, 15600);
}

static void a_free_that_it_never_saw_allocated_spares_the_other_pages(void **state)
{
    (void)state;
    census_count(PERIOD + 4096 + 8, 92, +1);
    census_count(PERIOD + 8, 500, -1);
    assert_int_equal(wire_window_live_bytes(census_window(1), 0), 0);
    assert_int_equal(wire_window_live_bytes(census_window(1), 1), 100);
}

static void it_stops_and_says_so_when_the_leaves_run_out(void **state)
{
    (void)state;
    uint32_t capacity = trace.header->sections[WIRE_CENSUS].capacity;
    for (uint64_t leaf = 1; leaf <= capacity + 1; leaf++) {
        assert_true(census_is_on());
        census_count(leaf * WIRE_LEAF_WINDOWS * PERIOD + 8, 16, +1);
    }
    assert_false(census_is_on());
    assert_int_equal(trace.header->limits[WIRE_LIMIT_NO_CENSUS].times, 1);
}

static struct wire_release_totals advise(char *start, size_t bytes, int advice, uint64_t now_ns)
{
    struct extent pages = {(uintptr_t)start, (uintptr_t)start + bytes}, none = {0};
    struct wire_release_totals totals = releases_judge(pages, none, now_ns);
    assert_int_equal(madvise(start, bytes, advice), 0);
    releases_note(advice == MADV_FREE ? RELEASE_LAZY : RELEASE_DISCARD, pages, none, now_ns);
    assert_int_equal(totals.first_bytes + totals.reused_bytes + totals.readvised_bytes +
                         totals.unjudged_bytes,
                     bytes);
    return totals;
}

static char *small_pages(size_t bytes)
{
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memset(memory, 1, bytes);
}

static void discarded_pages_are_judged_by_whether_they_came_back(void **state)
{
    (void)state;
    char *memory = small_pages(10 * MIB);
    assert_int_equal(advise(memory, 6 * MIB, MADV_DONTNEED, 0).first_bytes, 6 * MIB);
    memset(memory + MIB, 1, 2 * MIB);
    struct wire_release_totals again = advise(memory, 10 * MIB, MADV_DONTNEED, MS_NS);
    assert_int_equal(again.first_bytes, 4 * MIB);
    assert_int_equal(again.reused_bytes, 2 * MIB);
    assert_int_equal(again.readvised_bytes, 4 * MIB);
    assert_int_equal(again.refaulted_bytes, 2 * MIB);
    assert_int_equal(again.estimated_bytes, 0);

    memset(memory, 1, MIB);
    struct wire_release_totals late = advise(memory, MIB, MADV_DONTNEED, 5 * SECOND_NS);
    assert_int_equal(late.reused_bytes, MIB);
    assert_int_equal(late.refaulted_bytes, 0);
}

static void lazily_freed_pages_are_judged_by_the_census(void **state)
{
    (void)state;
    char *memory = small_pages(8 * MIB);
    uint64_t window = ((uintptr_t)memory / PERIOD + 1) * PERIOD;
    advise(memory, 8 * MIB, MADV_FREE, 0);
    assert_true(releases_is_lazy(window));
    assert_int_equal(advise(memory, 8 * MIB, MADV_FREE, 0).readvised_bytes, 8 * MIB);

    census_count((uintptr_t)memory + 8, 8 * MIB - 8, +1);
    assert_false(releases_is_lazy(window));
    assert_int_equal(advise(memory, 8 * MIB, MADV_FREE, 0).reused_bytes, 8 * MIB);
    assert_int_equal(advise((char *)window + 64 * KIB, 64 * KIB, MADV_FREE, 0).unjudged_bytes,
                     64 * KIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_block_in_a_window_is_counted_to_the_byte, start),
        cmocka_unit_test_setup(the_short_way_counts_the_same_once_a_window_has_room, start),
        cmocka_unit_test_setup(few_other_blocks_concern_it, start),
        cmocka_unit_test_setup(a_free_that_it_never_saw_allocated_spares_the_other_pages, start),
        cmocka_unit_test_setup(it_stops_and_says_so_when_the_leaves_run_out, start),
        cmocka_unit_test_setup(discarded_pages_are_judged_by_whether_they_came_back, start),
        cmocka_unit_test_setup(lazily_freed_pages_are_judged_by_the_census, start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
