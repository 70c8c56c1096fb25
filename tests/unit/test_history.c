// A month in a few seconds: the history stays small, and keeps the peaks and the recent past.
// sources: src/shim/sample/history.c src/shim/base/sections.c src/shim/base/clock.c
// sources: src/shim/base/lookup.c src/shim/base/system.c
#include "shim_fixture.h"

#include "shim/base/thread.h"
#include "shim/pages/own_pages.h"
#include "shim/sample/history.h"
#include "shim/sample/sample_budget.h"

#include <math.h>

static const uint64_t DAY_NS = 86400 * SECOND_NS, MONTH_NS = 31 * DAY_NS;

enum { BLOCK_BYTES = 8192, WEIGHT = 64, SAMPLE_BYTES = BLOCK_BYTES * WEIGHT };
enum { STEADY = 1, BURSTING = 2, SPIKING = 3 }; // slots

PER_THREAD struct thread self;

// The first quarter of the address space's first GiB is resident.
uint64_t own_pages_resident_bytes(uint64_t start, uint64_t end)
{
    return start >= 256 * MIB ? 0 : (end < 256 * MIB ? end : 256 * MIB) - start;
}

void sample_budget_charge_pages(uint64_t pages)
{
    assert_in_range(pages * page_bytes, 1, 16 * MIB);
}

static void become(unsigned slot)
{
    self = (struct thread){.slot = &trace.slots[slot], .tid = 100 + slot};
}

static struct wire_sample allocate(unsigned slot, uint64_t bytes, uint64_t now_ns)
{
    struct wire_sample sample = {.requested_bytes = bytes,
                                 .time_ns = now_ns,
                                 .weight = bytes == BLOCK_BYTES ? WEIGHT : 1,
                                 .slot = slot,
                                 .call = WIRE_STREAM_MALLOC};
    history_count_live(&sample, +1);
    trace.header->live_bytes += (int64_t)sample.weight * (int64_t)bytes;
    if (raise_shared(&trace.header->peak_live_bytes, trace.header->live_bytes))
        trace.header->peak_live_time_ns = now_ns;
    return sample;
}

static void release(const struct wire_sample *sample, uint64_t now_ns)
{
    become(sample->slot);
    int resident = history_look_at(sample, now_ns);
    history_count_live(sample, -1);
    trace.header->live_bytes -= (int64_t)sample->weight * (int64_t)sample->requested_bytes;
    if (resident != HISTORY_NOT_WANTED)
        history_add_block(sample, resident, WIRE_STREAM_FREE, now_ns);
}

static void burst(unsigned slot, unsigned samples, uint64_t now_ns)
{
    struct wire_sample sample = {0};
    for (unsigned i = 0; i < samples; i++)
        sample = allocate(slot, BLOCK_BYTES, now_ns);
    for (unsigned i = 0; i < samples; i++) {
        sample.time_ns = now_ns - i; // no two records are the same
        release(&sample, now_ns + SECOND_NS / 2);
    }
}

// A cache of 500 samples that takes a new one each second, a spike on day 2 and a burst on day 9.
static void run_a_month(unsigned spike_samples, unsigned burst_samples)
{
    static struct wire_sample cache[500];
    memset(cache, 0, sizeof cache);
    history_reset();
    become(BURSTING);
    history_start_thread(1);
    for (uint64_t seed = 1, now_ns = SECOND_NS; now_ns <= MONTH_NS; now_ns += SECOND_NS) {
        struct wire_sample *place = &cache[random_below(&seed, LENGTH_OF(cache))];
        if (place->time_ns)
            release(place, now_ns);
        *place = allocate(STEADY, BLOCK_BYTES, now_ns);
        if (now_ns == 2 * DAY_NS)
            burst(SPIKING, spike_samples, now_ns);
        if (now_ns == 9 * DAY_NS)
            burst(BURSTING, burst_samples, now_ns);
    }
}

struct estimate {
    double samples, variance;
};

static struct estimate alive_at(unsigned slot, uint64_t time_ns)
{
    struct estimate estimate = {0};
    for (uint32_t i = 0; i < section_count(WIRE_HISTORY); i++) {
        const struct wire_life *life = &trace.history[i];
        assert_true(wire_is_sealed(life, sizeof *life));
        double samples = (double)life->weight / WEIGHT;
        if (wire_life_is_block(life) && life->slot == slot && life->born_ns <= time_ns &&
            time_ns < life->ended_ns) {
            estimate.samples += samples;
            estimate.variance += samples * (samples - 1);
        }
    }
    return estimate;
}

static void assert_recent_past_is_whole(unsigned least_seconds)
{
    uint64_t horizon_ns = trace.header->history_horizon_ns, recent = 0;
    for (uint32_t i = 0; i < section_count(WIRE_HISTORY); i++)
        recent += trace.history[i].ended_ns > horizon_ns;
    assert_int_equal(recent, (MONTH_NS - horizon_ns) / SECOND_NS);
    assert_true(recent >= least_seconds);
}

// Each live sample has a word for the history's sake, and a terabyte of them is under 45,000.
static void assert_within_a_mebibyte(uint64_t bytes_before)
{
    uint64_t word_bytes = sizeof(struct wire_sample) - offsetof(struct wire_sample, slot);
    assert_int_equal(section_count(WIRE_HISTORY), trace.header->sections[WIRE_HISTORY].capacity);
    assert_in_range(sections_resident_bytes() - bytes_before + 45000 * word_bytes, 1, MIB);
    assert_int_equal(trace.header->sections[WIRE_HISTORY].refused, 0);
}

static void a_month_keeps_each_peak_and_the_recent_past(void **state)
{
    (void)state;
    uint64_t bytes_before = sections_resident_bytes();
    run_a_month(3000, 700);
    assert_within_a_mebibyte(bytes_before);
    assert_int_equal(alive_at(SPIKING, 2 * DAY_NS).samples, 3000);
    assert_int_equal(alive_at(STEADY, 2 * DAY_NS).samples, 500);
    assert_int_equal(alive_at(BURSTING, 9 * DAY_NS).samples, 700);
    assert_int_equal(alive_at(STEADY, 9 * DAY_NS).samples, 0);
    assert_recent_past_is_whole(9000);
    assert_int_equal(trace.history[0].born_by, WIRE_STREAM_THREAD_START);
}

static void peaks_that_do_not_fit_are_thinned_and_keep_their_bytes(void **state)
{
    (void)state;
    uint64_t bytes_before = sections_resident_bytes();
    run_a_month(60000, 20000);
    assert_within_a_mebibyte(bytes_before);
    struct estimate spike = alive_at(SPIKING, 2 * DAY_NS), later = alive_at(BURSTING, 9 * DAY_NS);
    assert_true(fabs(spike.samples - 60000) < 4 * sqrt(spike.variance));
    assert_true(fabs(later.samples - 20000) < 4 * sqrt(later.variance));
    assert_true(sqrt(spike.variance) < 0.02 * 60000);
    assert_recent_past_is_whole(3000);
}

static void of_brief_blocks_only_a_few_large_ones_are_kept(void **state)
{
    (void)state;
    history_reset();
    struct wire_sample peak = allocate(STEADY, 64 * MIB, 0);
    release(&peak, SECOND_NS / 2);
    for (uint64_t now_ns = SECOND_NS; now_ns < 4 * SECOND_NS; now_ns += MS_NS) {
        const uint64_t sizes[] = {BLOCK_BYTES, MIB, MIB + 1, 4 * MIB};
        struct wire_sample sample = allocate(STEADY, sizes[now_ns / MS_NS % 4], now_ns);
        release(&sample, now_ns + 1000);
    }
    assert_int_equal(section_count(WIRE_HISTORY), 1 + 3 * 2);
}

static void a_huge_block_is_asked_about_in_places(void **state)
{
    (void)state;
    history_reset();
    struct wire_sample sample = allocate(STEADY, 1024 * MIB, 0);
    release(&sample, SECOND_NS);
    assert_int_equal(trace.history[0].resident, (WIRE_WHOLLY_RESIDENT + 2) / 4);
}

static void a_slot_that_was_abandoned_ends_its_thread(void **state)
{
    (void)state;
    history_reset();
    become(STEADY);
    history_start_thread(10);
    history_start_thread(20);
    assert_int_equal(trace.history[0].ended_by, WIRE_STREAM_THREAD_EXIT);
    assert_int_equal(trace.history[0].ended_ns, 20);
    assert_int_equal(trace.history[1].ended_by, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_WITH_TRACE(a_month_keeps_each_peak_and_the_recent_past),
        TEST_WITH_TRACE(peaks_that_do_not_fit_are_thinned_and_keep_their_bytes),
        TEST_WITH_TRACE(of_brief_blocks_only_a_few_large_ones_are_kept),
        TEST_WITH_TRACE(a_huge_block_is_asked_about_in_places),
        TEST_WITH_TRACE(a_slot_that_was_abandoned_ends_its_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
