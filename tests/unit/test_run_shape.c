// Reading a run's shape from its ticks: the teardown, and windows as people type them.
#include "analysis/timeline.h"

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
SHAPE(falls_in_steps, t < 0.96 ? 100 : t < 0.98 ? 60 : t < 0.999 ? 63 : 5)
SHAPE(falls_and_stays, t < 0.5 ? 100 : 5)
SHAPE(falls_and_lingers, t < 0.99 ? 100 : 5)

static void only_the_last_fall_before_an_exit_is_teardown(void **state)
{
    (void)state;
    assert_int_equal(run(falls_in_steps, TRACE_EXITED).teardown_ns, 959 * SECOND_NS);
    assert_int_equal(run(falls_in_steps, TRACE_UNFINISHED).teardown_ns, UINT64_MAX);
    assert_int_equal(run(falls_and_stays, TRACE_EXITED).teardown_ns, UINT64_MAX);
    assert_int_equal(run(falls_and_lingers, TRACE_EXITED).teardown_ns, UINT64_MAX);
    assert_int_equal(run(leak, TRACE_EXITED).teardown_ns, UINT64_MAX);
}

// Reads a run of a few ticks, each as {seconds, live MiB, RSS MiB, VSZ MiB, MiB allocated so far}.
static struct timeline read_ticks(size_t count, const double rows[][5], double from, double to)
{
    static struct model sparse = {.state = TRACE_EXITED};
    for (size_t i = 0; i < count; i++)
        ticks[i] = (struct model_tick){.time_ns = llround(rows[i][0] * 1e9),
                                       .has_rss = true,
                                       .live_bytes = llround(rows[i][1]) << 20,
                                       .rss_bytes = llround(rows[i][2]) << 20,
                                       .vsz_bytes = llround(rows[i][3]) << 20,
                                       .allocated_bytes = llround(rows[i][4]) << 20};
    sparse.ticks.items = ticks;
    sparse.ticks.count = count;
    sparse.duration_ns = ticks[count - 1].time_ns;
    struct window window = {llround(from * 1e9),
                            to > 0 ? (uint64_t)llround(to * 1e9) : sparse.duration_ns,
                            .narrowed = to > 0};
    struct timeline timeline;
    timeline_read(&sparse, &window, &timeline);
    return timeline;
}

#define READ(rows, from, to) read_ticks(G_N_ELEMENTS(rows), rows, from, to)

static void a_silence_before_the_exit_is_no_teardown(void **state)
{
    (void)state;
    const double quiet[][5] = {{1, 300, 300}, {1.1, 100, 300}, {1.2, 2, 300}, {4, 0, 300}};
    const double prompt[][5] = {{3.7, 300, 300}, {3.8, 100, 300}, {3.9, 2, 300}, {4, 0, 300}};
    assert_int_equal(READ(quiet, 0, 0).teardown_ns, UINT64_MAX);
    assert_int_equal(READ(prompt, 0, 0).teardown_ns, 3700000000);
}

static void unmapping_a_pool_to_exit_is_teardown(void **state)
{
    (void)state;
    const double unmapped[][5] = {{1, 5, 300, 400}, {3.9, 5, 300, 400}, {4, 5, 10, 100}};
    const double purged[][5] = {{1, 5, 300, 400}, {3.9, 5, 300, 400}, {4, 5, 10, 400}};
    assert_int_equal(READ(unmapped, 0, 0).teardown_ns, 3900000000);
    assert_int_equal(READ(purged, 0, 0).teardown_ns, UINT64_MAX);
}

static void a_window_borrows_only_a_reading_that_still_held(void **state)
{
    (void)state;
    const double idle[][5] = {{100, 50, 60, 0, 70}, {900, 50, 60, 0, 70}, {901, 50, 60, 0, 70}};
    const double thinned[][5] = {
        {100, 50, 60, 0, 70}, {900, 50, 60, 0, 900}, {901, 50, 60, 0, 900}};
    const double changed[][5] = {{1, 50, 60, 0, 70}, {9, 5, 60, 0, 70}, {10, 5, 60, 0, 70}};
    assert_int_equal(READ(idle, 400, 500).peak_rss_bytes, 60 << 20);
    assert_null(READ(idle, 400, 500).before_gap);
    assert_int_equal(READ(thinned, 400, 500).count, 0);
    assert_ptr_equal(READ(thinned, 400, 500).before_gap, &ticks[0]);
    assert_int_equal(READ(changed, 4, 5).count, 0);
    assert_null(READ(changed, 4, 5).before_gap);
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
        cmocka_unit_test(only_the_last_fall_before_an_exit_is_teardown),
        cmocka_unit_test(a_silence_before_the_exit_is_no_teardown),
        cmocka_unit_test(unmapping_a_pool_to_exit_is_teardown),
        cmocka_unit_test(a_window_borrows_only_a_reading_that_still_held),
        cmocka_unit_test(takes_times_as_people_type_them),
        cmocka_unit_test(refuses_what_is_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
