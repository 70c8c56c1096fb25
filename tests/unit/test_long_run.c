// A month in a few seconds: the tables that grow with time stay within their sections.
// sources: src/shim/measure/timeline.c src/shim/sample/live_samples.c
// sources: src/shim/sample/sample_budget.c src/shim/sample/poisson.c src/shim/sample/sites.c
// sources: src/shim/base/sections.c src/shim/base/clock.c src/shim/base/lookup.c
// sources: src/shim/base/system.c src/shim/pages/page_sizes.c
#include "shim_fixture.h"

#include "shim/measure/timeline.h"
#include "shim/sample/live_samples.h"
#include "shim/sample/poisson.h"
#include "shim/sample/sample_budget.h"
#include "shim/sample/sites.h"
#include "shim/sample/unwind.h"

#include <math.h>
#include <stdlib.h>

static const uint64_t DAY_NS = 86400 * SECOND_NS, MONTH_NS = 31 * DAY_NS;

static uint64_t stack_number;

// Forty frames, of which the innermost six have 500 variations.
void unwind_stack(struct stack *stack)
{
    *stack = (struct stack){.count = 40};
    for (unsigned i = 0; i < stack->count; i++)
        stack->frames[i] = wire_frame_make(1, i + 64 * (i < 6 ? stack_number % 500 : stack_number));
}

uint64_t census_scale;

void census_stop(void)
{
}

static void assert_nothing_refused(void)
{
    for (unsigned id = 0; id < WIRE_SECTIONS; id++)
        assert_int_equal(trace.header->sections[id].refused, 0);
}

static int by_time(const void *one, const void *other)
{
    uint64_t first = ((const struct wire_tick *)one)->time_ns,
             second = ((const struct wire_tick *)other)->time_ns;
    return (first > second) - (first < second);
}

static void a_month_of_ticks_keeps_its_extremes_its_end_and_its_shape(void **state)
{
    (void)state;
    static struct timeline timeline = {WIRE_TICKS, 250 * MS_NS, .keeps_troughs = true};
    const uint64_t step_ns = 500 * MS_NS, spike_ns = 2 * DAY_NS, dip_ns = 3 * DAY_NS;
    for (uint64_t seed = 1, now_ns = 0; now_ns <= MONTH_NS; now_ns += step_ns) {
        struct wire_tick tick = {.time_ns = now_ns,
                                 .rss_anon_bytes =
                                     now_ns == spike_ns ? 9000 : 1000 + random_below(&seed, 1000),
                                 .live_bytes = now_ns == dip_ns ? 1 : 1000};
        timeline_add(&timeline, &tick, &tick);
    }
    assert_nothing_refused();

    uint32_t count = section_count(WIRE_TICKS), spikes = 0, dips = 0;
    qsort(trace.ticks, count, sizeof *trace.ticks, by_time);
    assert_in_range(trace.ticks[0].time_ns, 0, DAY_NS / 24);
    assert_int_equal(trace.ticks[count - 1].time_ns, MONTH_NS);
    for (uint32_t i = 1; i < count; i++) {
        uint64_t gap_ns = trace.ticks[i].time_ns - trace.ticks[i - 1].time_ns;
        assert_true(wire_is_sealed(&trace.ticks[i], sizeof *trace.ticks));
        assert_in_range(gap_ns, 0, step_ns + (MONTH_NS - trace.ticks[i - 1].time_ns) / 8);
        spikes += trace.ticks[i].rss_anon_bytes == 9000;
        dips += trace.ticks[i].live_bytes == 1;
    }
    assert_true(spikes > 0 && dips > 0);
}

// Draws the next sample of a stream of 8 KiB blocks, and returns the bytes up to it.
static uint64_t sample_next(uint64_t *random, uint64_t address, struct wire_sample *sample)
{
    uint64_t interval = trace.header->sample_bytes;
    uint64_t bytes = (poisson_gap(random, interval) / 8192 + 1) * 8192;
    *sample = (struct wire_sample){.address = address + bytes,
                                   .weight = (float)poisson_weight(8192, interval)};
    assert_true(live_samples_add(sample));
    sample_budget_update();
    return bytes;
}

static void leak_a_terabyte(uint64_t interval, bool is_fixed, uint32_t most_samples)
{
    live_samples_reset();
    trace.header->control =
        (struct wire_control){.sample_bytes = interval, .sample_is_fixed = is_fixed};
    sample_budget_reset();
    uint64_t random = 7, leaked_bytes = 0;
    double blocks = 0, variance = 0;
    for (struct wire_sample sample; leaked_bytes < MIB * MIB;) {
        leaked_bytes += sample_next(&random, leaked_bytes, &sample);
        blocks += sample.weight;
        variance += (double)sample.weight * (sample.weight - 1);
    }
    assert_in_range(live_samples_count(), 8192, most_samples);
    assert_true(fabs(blocks - (double)leaked_bytes / 8192) < 4 * sqrt(variance));
}

static void the_default_interval_yields_to_a_leak(void **state)
{
    (void)state;
    leak_a_terabyte(512 * KIB, false, 45000);
    assert_nothing_refused();
}

static void a_fixed_interval_yields_before_the_table_is_full(void **state)
{
    (void)state;
    leak_a_terabyte(4 * KIB, true, 60000);
}

static void millions_of_samples_reuse_their_records(void **state)
{
    (void)state;
    enum { ALIVE = 5000 };
    static uint64_t addresses[ALIVE];
    live_samples_reset();
    for (uint64_t seed = 3, turn = 1; turn < 3000000; turn++) {
        uint64_t *address = &addresses[random_below(&seed, ALIVE)];
        struct wire_sample sample = {0};
        if (*address) {
            assert_true(live_samples_may_hold(*address) && live_samples_take(*address, &sample));
            assert_int_equal(sample.requested_bytes, ~*address);
            assert_false(live_samples_take(*address, &sample));
        }
        *address = turn * 4112;
        assert_true(live_samples_add(
            &(struct wire_sample){.address = *address, .requested_bytes = ~*address}));
    }
    assert_int_equal(section_count(WIRE_SAMPLES), ALIVE);
    unsigned marked = 0;
    for (size_t i = 0; i < SAMPLE_FILTER_ENTRIES; i++)
        marked += sample_filter[i];
    assert_int_equal(marked, ALIVE);
}

static void heaps_at_aligned_addresses_do_not_crowd_the_filter(void **state)
{
    (void)state;
    enum { HEAPS = 1024, USED_BYTES = 256 * 1024, TRIES = 100000 };
    for (uint64_t alignment = 4 * MIB, seed = 5; alignment <= 128 * MIB; alignment *= 2) {
        live_samples_reset();
        for (uint64_t heap = 1; heap <= HEAPS; heap++)
            assert_true(live_samples_add(&(struct wire_sample){
                .address = heap * alignment + random_below(&seed, USED_BYTES)}));
        unsigned suspected = 0;
        for (unsigned i = 0; i < TRIES; i++)
            suspected += live_samples_may_hold((1 + random_below(&seed, HEAPS)) * alignment +
                                               random_below(&seed, USED_BYTES));
        assert_in_range(suspected, 1, TRIES / 200);
    }
}

static void endless_new_stacks_are_cut_to_their_callers(void **state)
{
    (void)state;
    sites_reindex();
    stack_number = 0;
    unsigned first = sites_find_current();
    for (stack_number = 1; stack_number < 100000; stack_number++) {
        const struct wire_site *site = &trace.sites[sites_find_current()];
        assert_int_equal(site->frame_count, site->cut_short ? 6 : 40);
        assert_int_equal(trace.frames[site->first_frame],
                         wire_frame_make(1, 64 * (stack_number % 500)));
    }
    stack_number = 0;
    assert_int_equal(sites_find_current(), first);
    assert_nothing_refused();
}

static void a_function_that_maps_under_many_stacks_keeps_few_sites(void **state)
{
    (void)state;
    sites_reindex();
    stack_number = 0;
    unsigned first = sites_find_mapper();
    for (stack_number = 500; stack_number < 500000; stack_number += 500)
        assert_int_equal(trace.frames[trace.sites[sites_find_mapper()].first_frame],
                         wire_frame_make(1, 0));
    assert_int_equal(section_count(WIRE_SITES), 1 + 16 + 1);
    stack_number = 0;
    assert_int_equal(sites_find_mapper(), first);
}

static void the_interval_follows_the_cpu_budget_up_and_down(void **state)
{
    (void)state;
    live_samples_reset();
    trace.header->control = (struct wire_control){.sample_bytes = 512 * KIB};
    sample_budget_reset();
    for (int i = 0; i < 70000; i++) // 3.5% of a second
        sample_budget_charge(0);
    sample_budget_review(SECOND_NS);
    assert_int_equal(trace.header->sample_bytes, 4 * MIB);
    sample_budget_review(2 * SECOND_NS);
    assert_int_equal(trace.header->sample_bytes, 512 * KIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_TRACE(a_month_of_ticks_keeps_its_extremes_its_end_and_its_shape),
        TEST_WITH_TRACE(the_default_interval_yields_to_a_leak),
        TEST_WITH_TRACE(a_fixed_interval_yields_before_the_table_is_full),
        TEST_WITH_TRACE(millions_of_samples_reuse_their_records),
        TEST_WITH_TRACE(heaps_at_aligned_addresses_do_not_crowd_the_filter),
        TEST_WITH_TRACE(endless_new_stacks_are_cut_to_their_callers),
        TEST_WITH_TRACE(a_function_that_maps_under_many_stacks_keeps_few_sites),
        TEST_WITH_TRACE(the_interval_follows_the_cpu_budget_up_and_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
