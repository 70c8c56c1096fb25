// Reading a run's shape from its ticks: growth, the teardown, and windows as people type them.
#include "analysis/growth.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SECOND_NS UINT64_C(1000000000)
enum { SECONDS = 1000 };

static struct model_tick ticks[SECONDS + 1];
static struct model_mark marks[] = {
    {.time_ns = 10 * SECOND_NS, .label = "load"},
    {.time_ns = 20 * SECOND_NS, .label = "5"},
    {.time_ns = 30 * SECOND_NS, .label = "load"},
};
static struct model model = {
    .process.start_realtime_ns = 1709301600 * SECOND_NS, // 2024-03-01 14:00 UTC
    .duration_ns = SECONDS * SECOND_NS,
    .ticks = {ticks, SECONDS + 1},
    .marks = {marks, G_N_ELEMENTS(marks)},
};

// A shape gives live MiB for a time from 0 to 1.
static struct timeline run(double (*shape)(double), enum trace_state state)
{
    for (unsigned i = 0; i <= SECONDS; i++)
        ticks[i] = (struct model_tick){.time_ns = i * SECOND_NS,
                                       .live_bytes = llround(shape((double)i / SECONDS) * 1048576)};
    model.state = state;
    struct timeline timeline;
    timeline_read(&model, &(struct window){.to_ns = model.duration_ns}, &timeline);
    return timeline;
}

#define SHAPE(name, mib)         \
    static double name(double t) \
    {                            \
        return mib;              \
    }

SHAPE(leak, 100 * t)
SHAPE(leak_after_start_up, t < 0.1 ? 10000 * t : 1000 + 100 * t)
SHAPE(late_leak, 500 + fmax(t - 0.5, 0) * 200)
SHAPE(leak_under_a_sawtooth, 100 * t + fmod(t, 0.02) * 5000)
SHAPE(leak_in_bursts, 10 * floor(t * 10.5))
SHAPE(leak_then_exit, t < 0.98 ? 100 * t : 0)
SHAPE(full_cache, 100 * fmin(t, 0.8))
SHAPE(slowing_cache, 100 * (1 - exp(-4 * t)))
SHAPE(sawtooth, fmod(t, 0.13) * 1000)
SHAPE(late_jump, t < 0.9 ? 10 : 100)
SHAPE(falls_in_steps, t < 0.93 ? 100 : t < 0.95 ? 60 : t < 0.97 ? 63 : 5)
SHAPE(falls_and_stays, t < 0.5 ? 100 : 5)

static double growth_mib(double (*shape)(double))
{
    struct timeline timeline = run(shape, TRACE_EXITED);
    struct growth growth;
    return growth_find(&timeline, &growth) ? (growth.to_bytes - growth.from_bytes) / 1048576 : 0;
}

static void finds_steady_growth(void **state)
{
    (void)state;
    assert_in_range(growth_mib(leak), 85, 100);
    assert_in_range(growth_mib(leak_after_start_up), 75, 100);
    assert_in_range(growth_mib(late_leak), 90, 100);
    assert_in_range(growth_mib(leak_under_a_sawtooth), 85, 110);
    assert_in_range(growth_mib(leak_in_bursts), 80, 100);
    assert_in_range(growth_mib(leak_then_exit), 85, 100);
}

static void what_levels_off_is_no_growth(void **state)
{
    (void)state;
    assert_true(growth_mib(full_cache) == 0);
    assert_true(growth_mib(slowing_cache) == 0);
    assert_true(growth_mib(sawtooth) == 0);
    assert_true(growth_mib(late_jump) == 0);
}

static void only_the_last_fall_before_an_exit_is_teardown(void **state)
{
    (void)state;
    assert_int_equal(run(falls_in_steps, TRACE_EXITED).teardown_ns, 929 * SECOND_NS);
    assert_int_equal(run(falls_in_steps, TRACE_UNFINISHED).teardown_ns, UINT64_MAX);
    assert_int_equal(run(falls_and_stays, TRACE_EXITED).teardown_ns, UINT64_MAX);
    assert_int_equal(run(leak, TRACE_EXITED).teardown_ns, UINT64_MAX);
}

static void takes_times_as_people_type_them(void **state)
{
    (void)state;
    const struct {
        const char *text;
        uint64_t ms;
    } cases[] = {
        {"90", 90000},
        {"1.5s", 1500},
        {"1m30s", 90000},
        {"1 min 30 s", 90000},
        {"250MS", 250},
        {" 2 minutes ", 120000},
        {"-5m", 700000},
        {"-2h", 0},
        {"14:05", 300000},
        {"14:05:30", 330000},
        {"9:00", 0},
        {"2024-03-01 14:05", 300000},
        {"2024-03-01T15:05:00+01:00", 300000},
        {"load", 10000},
        {"5", 20000},
    };
    g_setenv("TZ", "UTC", true);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct window window;
        assert_true(window_parse(&model, cases[i].text, NULL, &window, NULL));
        assert_int_equal((window.from_ns + 500000) / 1000000, cases[i].ms);
    }
    struct window window;
    assert_true(window_parse(&model, "load", "load", &window, NULL));
    assert_int_equal(window.to_ns, 30 * SECOND_NS);
}

static void refuses_what_is_no_time(void **state)
{
    (void)state;
    const char *const texts[] = {"",    "-",    "5x",    "1e3", "0x10", "nan",
                                 "inf", "1..2", "25:00", "14:", "1h",   "1 2"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        struct window window;
        assert_false(window_parse(&model, texts[i], NULL, &window, &error));
        assert_non_null(strstr(error->message, texts[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_steady_growth),
        cmocka_unit_test(what_levels_off_is_no_growth),
        cmocka_unit_test(only_the_last_fall_before_an_exit_is_teardown),
        cmocka_unit_test(takes_times_as_people_type_them),
        cmocka_unit_test(refuses_what_is_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
