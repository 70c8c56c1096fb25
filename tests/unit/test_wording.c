// Figures in words, text that is safe for a terminal, advice on settings, and wrappers' names.
#include "allocators/settings.h"
#include "analysis/callers.h"
#include "output/text/terminal.h"
#include "words/units.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void words_units(void **state)
{
    (void)state;
    assert_string_equal(BYTES(1023), "1023 B");
    assert_string_equal(BYTES(1024 * 1024 - 1), "1 MiB");
    assert_string_equal(BYTES(3.14 * 1024 * 1024), "3.1 MiB");
    assert_string_equal(BYTES(NAN), "not observed");
    assert_string_equal(FIGURE(((struct figure){2048, 100})), "~2 KiB");
    assert_string_equal(FIGURE(figure_bound(2048)), "<2 KiB");
    assert_string_equal(COUNT(-1234567), "-1,234,567");
    assert_string_equal(DURATION(999.6e6), "1 s");
    assert_string_equal(DURATION(3599.9e9), "1 h");
    assert_string_equal(DURATION(150e9), "2 min 30 s");
    assert_string_equal(PERCENT(3, 1000), "0.3%");
}

static void escapes_whatever_a_terminal_would_act_on(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"caf\xc3\xa9", "caf\xc3\xa9"},      {"\033[2J\n\x7f", "\\x1b[2J\\x0a\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},          {"\x9b\xff\xc3", "\\x9b\\xff\\xc3"},
        {"\xe2\x80\x8f", "\\xe2\\x80\\x8f"}, {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *escaped = terminal_escape(cases[i][0]);
        assert_string_equal(escaped, cases[i][1]);
    }
}

static void advises_only_what_is_not_in_force(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {"", "MALLOC_ARENA_MAX=1", "MALLOC_ARENA_MAX=1"},
        {"MALLOC_ARENA_MAX=1", "MALLOC_ARENA_MAX=1", NULL},
        {"MALLOC_ARENA_MAX=16", "MALLOC_ARENA_MAX=1", "MALLOC_ARENA_MAX=1"},
        {"GLIBC_TUNABLES=glibc.malloc.arena_max=1", "MALLOC_ARENA_MAX=1", NULL},
        {"GLIBC_TUNABLES=glibc.malloc.trim_threshold=9:a=b", "MALLOC_TRIM_THRESHOLD_=1",
         "GLIBC_TUNABLES=a=b:glibc.malloc.trim_threshold=1"},
        {"TCMALLOC_AGGRESSIVE_DECOMMIT=true", "TCMALLOC_AGGRESSIVE_DECOMMIT=1", NULL},
        {"MALLOC_CONF=tcache:false,thp:never", "MALLOC_CONF=thp:never", NULL},
        {"MALLOC_CONF=tcache_max:9,tcache:true", "MALLOC_CONF=tcache:false",
         "MALLOC_CONF=tcache_max:9,tcache:false"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) settings = g_strsplit(cases[i][0], " ", -1);
        g_autofree char *change = settings_change(settings, cases[i][1]);
        assert_int_equal(g_strcmp0(change, cases[i][2]), 0);
    }
}

static void tells_wrappers_from_callers(void **state)
{
    (void)state;
    const char *const wrappers[] = {"my_malloc",
                                    "ztrycalloc_usable",
                                    "alloc_root",
                                    "g_strdup",
                                    "palloc0",
                                    "std::vector::push_back",
                                    "rocksdb::AllocateBlock",
                                    "_PyMem_RawRealloc"};
    const char *const callers[] = {"main",
                                   "allocate_sessions",
                                   "init_key_cache",
                                   "MallocStats::collect",
                                   "libjemalloc.so.2+0x1234",
                                   "make_alloc_table"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++)
        assert_true(callers_is_wrapper(wrappers[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++)
        assert_false(callers_is_wrapper(callers[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_units),
        cmocka_unit_test(escapes_whatever_a_terminal_would_act_on),
        cmocka_unit_test(advises_only_what_is_not_in_force),
        cmocka_unit_test(tells_wrappers_from_callers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
