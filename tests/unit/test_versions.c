// The advice follows the allocator's version. mimalloc's settings are those of its src/options.c.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "allocators/allocator.h"

static void assert_advice(const char *version, enum ailment ailment, const char *expected)
{
    char *no_settings[] = {NULL};
    struct cure_facts facts = {"mimalloc", allocator_version(version), .settings = no_settings};
    g_autoptr(GArray) cures = cures_new();
    cures_add_for(cures, &mimalloc_allocator, ailment, &facts);
    assert_int_equal(cures->len, expected != NULL);
    if (expected)
        assert_string_equal(g_array_index(cures, struct cure, 0).setting, expected);
}

static void versions_are_in_order(void **state)
{
    (void)state;
    static const char *const ascending[] = {"2.1", "2.1.2", "2.9.9", "2.42.9000", "2.43", "3.0.12"};
    for (size_t i = 1; i < G_N_ELEMENTS(ascending); i++)
        assert_true(allocator_version(ascending[i - 1]) < allocator_version(ascending[i]));
    assert_int_equal(allocator_version("5.3.0-0-g54ea"), VERSION(5, 3));
    assert_int_equal(allocator_version(""), VERSION_UNKNOWN);
}

static void a_delay_has_the_name_that_its_release_reads(void **state)
{
    (void)state;
    assert_advice("1.8.1", AIL_EAGER_RELEASE, "MIMALLOC_RESET_DELAY=1000");
    assert_advice("1.8.2", AIL_EAGER_RELEASE, "MIMALLOC_PURGE_DELAY=1000");
    assert_advice("2.1.1", AIL_EAGER_RELEASE, "MIMALLOC_DECOMMIT_DELAY=1000");
    assert_advice("2.1.2", AIL_EAGER_RELEASE, "MIMALLOC_PURGE_DELAY=1000");
    assert_advice("3.0.1", AIL_EAGER_RELEASE, NULL);
}

static void huge_pages_are_blamed_only_on_a_release_that_asks_for_them(void **state)
{
    (void)state;
    assert_advice("2.2.4", AIL_HUGE_PAGES, NULL);
    assert_advice("2.2.6", AIL_HUGE_PAGES, "MIMALLOC_ALLOW_THP=0");
    assert_advice("3.1.5", AIL_HUGE_PAGES, NULL);
    assert_advice("3.1.6", AIL_HUGE_PAGES, "MIMALLOC_ALLOW_THP=0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_are_in_order),
        cmocka_unit_test(a_delay_has_the_name_that_its_release_reads),
        cmocka_unit_test(huge_pages_are_blamed_only_on_a_release_that_asks_for_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
