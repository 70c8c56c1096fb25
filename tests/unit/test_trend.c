// Leaks and healthy servers of many shapes, ages and noise levels, as the shim's timeline keeps
// them: growth must be found in the first and never in the second.
// sources: src/shim/measure/timeline.c src/shim/base/sections.c src/shim/base/clock.c
// sources: src/shim/base/lookup.c src/shim/base/system.c
#include "shim_fixture.h"

#include "analysis/analysis.h"

// The shim and the tool each have a struct of this name.
#define timeline kept_records
#include "shim/measure/timeline.h"
#undef timeline

#define MINUTE 60.0
#define HOUR 3600.0
#define DAY 86400.0

enum { SEEDS = 3, BASE_MIB = 400, START_UP_SECONDS = 5 };

static const double AGES[] = {3 * MINUTE, 40 * MINUTE, 9 * HOUR, 6 * DAY, 150 * DAY, 1000 * DAY};
static const double NOISES_MIB[] = {0, 2, 20};
enum { RUNS = G_N_ELEMENTS(AGES) * G_N_ELEMENTS(NOISES_MIB) * SEEDS }; // of each shape

// One run. A shape gives the MiB above the base at a time, in seconds.
struct run {
    double age, noise_mib;
    uint64_t seed;
    double pick;  // from 0 to 1: a shape's own free parameter
    double state; // for shapes that wander
    double t, dt;
};

typedef double shape(struct run *);

static double uniform(struct run *run)
{
    return (double)random_below(&run->seed, 1 << 30) / (1 << 30);
}

static double between(const struct run *run, double low, double high)
{
    return low * pow(high / low, run->pick);
}

static double last(const struct run *run, double seconds)
{
    return fmax(run->t - (run->age - seconds), 0) / seconds;
}

static double tooth(const struct run *run, double period)
{
    return fmod(run->t, period) / period;
}

// Each stays for about `stay` seconds, and there are 50 of 4 MiB on average.
static double connections(struct run *run, double stay)
{
    double kept = exp(-run->dt / stay), normal = (uniform(run) + uniform(run) - 1) * sqrt(6);
    run->state = run->state * kept + sqrt(50 * (1 - kept * kept)) * normal;
    return 4 * (50 + run->state) * fmin(run->t / START_UP_SECONDS, 1);
}

#define SHAPE(name, mib)                \
    static double name(struct run *run) \
    {                                   \
        return mib;                     \
    }

// Each leaks 600 MiB.
SHAPE(lifelong_leak, 600 * run->t / run->age)
SHAPE(late_leak, 600 * last(run, between(run, 30, run->age / 2)))
SHAPE(last_minute_leak, 600 * last(run, 40))
SHAPE(leak_in_steps, 600 * floor(run->t / run->age * between(run, 12, 90)) / between(run, 12, 90))
SHAPE(leak_under_a_sawtooth, lifelong_leak(run) + 900 * tooth(run, run->age / between(run, 20, 99)))
SHAPE(leak_under_bursts, lifelong_leak(run) + (uniform(run) < 0.1 ? 3000 * uniform(run) : 0))
SHAPE(leak_under_connections, lifelong_leak(run) + connections(run, run->age / 100))
SHAPE(leak_after_a_burst, lifelong_leak(run) + (fabs(run->t / run->age - 0.2) < 0.02 ? 5000 : 0))
SHAPE(leak_after_a_cache_filled, 900 * (1 - exp(-20 * run->t / run->age)) + last_minute_leak(run))

SHAPE(steady, 0 * run->t)
SHAPE(full_cache, 900 * fmin(run->t / run->age / between(run, 0.05, 0.8), 1))
SHAPE(filling_cache, 900 * (1 - exp(-between(run, 1.5, 8) * run->t / run->age)))
SHAPE(stopped_leak, fmin(late_leak(run), 450))
SHAPE(one_step, last(run, between(run, 1, run->age / 2)) > 0 ? 900 : 0)
SHAPE(three_steps, 300 * floor(3.5 * last(run, between(run, 30, run->age))))
SHAPE(sawtooth, 900 * tooth(run, run->age / between(run, 1.3, 200)))
SHAPE(cycles, 450 * (1 - cos(2 * M_PI * run->t / run->age * between(run, 1.3, 50))))
SHAPE(daily_cycles, run->age < DAY ? 0 : 450 * (1 - cos(2 * M_PI * (run->t / DAY + run->pick))))
SHAPE(nightly_job,
      run->age < DAY ? 0 : 900 * fmax(24 * fmod((run->t - run->age) / DAY + 1999.99, 1) - 23, 0))
SHAPE(coming_and_going, connections(run, run->age / between(run, 30, 3000)))
SHAPE(one_long_query, 900 * last(run, between(run, 1, 8)))

static int by_time(const void *one, const void *other)
{
    uint64_t first = ((const struct model_tick *)one)->time_ns,
             second = ((const struct model_tick *)other)->time_ns;
    return (first > second) - (first < second);
}

// Ticks come ten a second near the end, and further back about as many as can be kept.
static void record(struct run *run, shape *mib_of)
{
    static struct kept_records timeline;
    timeline = (struct kept_records){WIRE_TICKS, 250 * MS_NS, .keeps_troughs = true};
    trace.header->sections[WIRE_TICKS].count = 0;
    bool gives_back = uniform(run) < 0.5; // or else RSS stays at its peak
    double rss_mib = 0;
    while (run->t <= run->age) {
        double mib = BASE_MIB * fmin(run->t / START_UP_SECONDS, 1) + mib_of(run) +
                     run->noise_mib * uniform(run);
        rss_mib = gives_back ? mib : fmax(rss_mib, mib);
        struct wire_tick tick = {.time_ns = (uint64_t)(run->t * 1e9),
                                 .live_bytes = (int64_t)(mib * MIB),
                                 .rss_anon_bytes = (uint64_t)(rss_mib * MIB)};
        timeline_add(&timeline, &tick, &tick);
        run->dt = fmax((run->age - run->t) / 300, 0.1);
        run->t += run->dt;
    }
}

static struct growth judge(struct run run, shape *mib_of)
{
    record(&run, mib_of);
    struct model model = {.state = TRACE_RUNNING};
    MODEL_TABLE_FILL(model.ticks, section_count(WIRE_TICKS));
    for (size_t i = 0; i < model.ticks.count; i++)
        model.ticks.items[i] = (struct model_tick){.time_ns = trace.ticks[i].time_ns,
                                                   .live_bytes = trace.ticks[i].live_bytes,
                                                   .rss_bytes = trace.ticks[i].rss_anon_bytes};
    qsort(model.ticks.items, model.ticks.count, sizeof *model.ticks.items, by_time);
    model.duration_ns = model.ticks.items[model.ticks.count - 1].time_ns;
    struct analysis analysis = {.model = &model, .window.to_ns = model.duration_ns};
    timeline_read(&model, &analysis.window, &analysis.timeline);
    struct growth growth = growth_judge(&analysis, GROWTH_HEAP);
    g_free(model.ticks.items);
    return growth;
}

typedef bool expectation(const struct run *, struct growth);

static int count_misses(const char *name, shape *mib_of, expectation *is_right)
{
    int misses = 0;
    uint64_t seed = 1;
    for (size_t i = 0; i < RUNS; i++) {
        struct run run = {AGES[i % G_N_ELEMENTS(AGES)],
                          NOISES_MIB[i / G_N_ELEMENTS(AGES) % G_N_ELEMENTS(NOISES_MIB)],
                          .seed = random_below(&seed, UINT32_MAX)};
        run.pick = uniform(&run);
        struct growth growth = judge(run, mib_of);
        if (is_right(&run, growth))
            continue;
        misses++;
        print_error("%s, age %g s, noise %g MiB, pick %.2f: state %d, doubt %d, %.0f MiB in %g s\n",
                    name, run.age, run.noise_mib, run.pick, growth.state, growth.doubt,
                    (growth.to_bytes - growth.from_bytes) / MIB,
                    (double)(growth.to_ns - growth.from_ns) / 1e9);
    }
    return misses;
}

#define MISSES(mib_of, is_right) count_misses(#mib_of, mib_of, is_right)

static bool is_the_leak(const struct run *run, struct growth growth)
{
    (void)run;
    return growth.state == GROWTH_GROWING &&
           fabs((growth.to_bytes - growth.from_bytes) / MIB - 600) < 200;
}

static bool is_no_alarm(const struct run *run, struct growth growth)
{
    (void)run;
    return growth.state != GROWTH_GROWING;
}

static bool is_level_for_long(const struct run *run, struct growth growth)
{
    return growth.state == GROWTH_LEVEL &&
           (double)(growth.to_ns - growth.from_ns) / 1e9 > 0.15 * run->age;
}

static bool is_not_level_across_the_step(const struct run *run, struct growth growth)
{
    return growth.state == GROWTH_UNKNOWN ||
           (growth.state == GROWTH_LEVEL &&
            (double)(growth.to_ns - growth.from_ns) / 1e9 < 1.15 * between(run, 1, run->age / 2));
}

static void finds_a_leak_at_any_age(void **state)
{
    (void)state;
    int misses = MISSES(lifelong_leak, is_the_leak) + MISSES(late_leak, is_the_leak) +
                 MISSES(last_minute_leak, is_the_leak) + MISSES(leak_in_steps, is_the_leak);
    assert_int_equal(misses, 0);
}

static void finds_a_leak_under_what_else_a_server_does(void **state)
{
    (void)state;
    int misses =
        MISSES(leak_under_a_sawtooth, is_the_leak) + MISSES(leak_under_bursts, is_the_leak) +
        MISSES(leak_under_connections, is_the_leak) + MISSES(leak_after_a_burst, is_the_leak) +
        MISSES(leak_after_a_cache_filled, is_the_leak);
    // Chance can make such a leak seem to slow, and the rule then prefers to wait: 1 run in 50.
    assert_in_range(misses, 0, 5 * RUNS / 50);
}

static void what_healthy_servers_do_is_no_alarm(void **state)
{
    (void)state;
    int misses = MISSES(filling_cache, is_no_alarm) + MISSES(stopped_leak, is_no_alarm) +
                 MISSES(three_steps, is_no_alarm) + MISSES(sawtooth, is_no_alarm) +
                 MISSES(cycles, is_no_alarm) + MISSES(daily_cycles, is_no_alarm) +
                 MISSES(nightly_job, is_no_alarm) + MISSES(coming_and_going, is_no_alarm) +
                 MISSES(one_long_query, is_no_alarm);
    assert_int_equal(misses, 0);
}

static void says_for_how_long_it_has_been_level(void **state)
{
    (void)state;
    int misses = MISSES(steady, is_level_for_long) + MISSES(full_cache, is_level_for_long) +
                 MISSES(one_step, is_not_level_across_the_step);
    assert_int_equal(misses, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_TRACE(finds_a_leak_at_any_age),
        TEST_WITH_TRACE(finds_a_leak_under_what_else_a_server_does),
        TEST_WITH_TRACE(what_healthy_servers_do_is_no_alarm),
        TEST_WITH_TRACE(says_for_how_long_it_has_been_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
