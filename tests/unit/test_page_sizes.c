// sources: src/shim/pages/page_sizes.c src/shim/base/sections.c
// sources: src/shim/base/clock.c src/shim/base/lookup.c src/shim/base/system.c
#include "shim_fixture.h"

#include "shim/pages/census_windows.h"
#include "shim/pages/page_sizes.h"

uint64_t census_scale;

#define GIB (UINT64_C(1) << 30)

// Halfway between two census windows.
static char *page_near(uint64_t address)
{
    return (char *)(address - address % WIRE_CENSUS_PERIOD_BYTES + WIRE_CENSUS_PERIOD_BYTES / 2);
}

static void start(void)
{
    census_scale = -CENSUS_SCALE;
    page_sizes_start();
    page_sizes_reset();
}

static void a_page_follows_its_latest_block(void **state)
{
    (void)state;
    start();
    char *page = page_near(100 * GIB);
    page_sizes_tell(page + 96, 48, true);
    assert_int_equal(page_steps(page + 4080), 3);
    assert_int_equal(page_steps(page + 4096), 0);
    assert_int_equal(page_steps(page + 4 * GIB), 0);
    const uint64_t sizes[] = {2032, 8, 2048, 1 << 20};
    for (size_t i = 0; i < LENGTH_OF(sizes); i++) {
        page_sizes_tell(page, 48, true);
        page_sizes_tell(page, sizes[i], true);
        assert_int_equal(page_steps(page), i == 0 ? 127 : 0);
    }
}

static void no_block_of_a_known_page_is_in_the_census(void **state)
{
    (void)state;
    start();
    unsigned known = 0, pages = 2 * WIRE_CENSUS_PERIOD_BYTES / 4096;
    for (char *page = page_near(GIB); page < page_near(GIB) + pages * 4096L; page += 4096) {
        page_sizes_tell(page, 2032, true);
        known += page_steps(page) > 0;
        for (uintptr_t at = (uintptr_t)page; page_steps(page) > 0 && at < (uintptr_t)page + 4096;
             at += 16)
            assert_false(census_concerns(at, 2032));
    }
    assert_in_range(pages - known, 8, 12);
}

static void samples_hold_a_page_until_the_last_is_taken(void **state)
{
    (void)state;
    start();
    char *page = page_near(GIB);
    for (int samples = 1; samples <= 300; samples++) {
        page_sizes_tell(page, 16, true);
        for (int i = 0; i < samples; i++)
            page_sizes_count_sample((uintptr_t)page, +1);
        for (int i = 0; i < samples; i++) {
            page_sizes_tell(page, 16, true);
            assert_in_range(-page_steps(page), 1, 127);
            page_sizes_count_sample((uintptr_t)page, -1);
        }
        assert_int_equal(page_steps(page), samples < 127 ? 0 : -127);
    }
}

static void a_block_of_another_size_ends_it_for_good(void **state)
{
    (void)state;
    start();
    char *page = page_near(GIB);
    page_sizes_count_sample((uintptr_t)page, +1);
    page_sizes_tell(page + 64, 48, false);
    page_sizes_count_sample((uintptr_t)page, -1);
    page_sizes_tell(page, 112, true);
    assert_true(page_steps(page) < 0);
}

static void addresses_beyond_the_leaves_stay_unknown(void **state)
{
    (void)state;
    start();
    for (uint64_t leaf = 1; leaf < 3L * PAGE_LEAVES; leaf++) {
        char *page = page_near(leaf * 4 * GIB + GIB);
        page_sizes_tell(page, 16 * leaf, true);
        assert_int_equal(page_steps(page), leaf < PAGE_LEAVES ? leaf : 0);
    }
    page_sizes_stop();
    page_sizes_tell(page_near(5 * GIB), 16, true);
    assert_int_equal(page_steps(page_near(5 * GIB)), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_TRACE(a_page_follows_its_latest_block),
        TEST_WITH_TRACE(no_block_of_a_known_page_is_in_the_census),
        TEST_WITH_TRACE(samples_hold_a_page_until_the_last_is_taken),
        TEST_WITH_TRACE(a_block_of_another_size_ends_it_for_good),
        TEST_WITH_TRACE(addresses_beyond_the_leaves_stay_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
