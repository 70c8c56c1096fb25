#include "shim/measure/timeline.h"

#include "shim/base/sections.h"

enum { PERIOD_GROWTH = 16 };

// When the section cannot grow, tier 0's first record is overwritten, so the end is never lost.
static void store(struct timeline *timeline, uint16_t *place, const void *record)
{
    uint32_t index = *place ? *place - 1U : section_append(timeline->section, 1);
    if (index != NO_RECORD)
        *place = index + 1;
    else if (timeline->places[0][0])
        index = timeline->places[0][0] - 1;
    else
        return;
    wire_write_sealed(section_record(timeline->section, index), record,
                      trace.header->sections[timeline->section].record_bytes);
}

static uint32_t periods_per_tier(const struct timeline *timeline)
{
    uint32_t trough_tiers =
        timeline->keeps_troughs ? TIMELINE_TIERS - TIMELINE_FIRST_TROUGH_TIER : 0;
    return (trace.header->sections[timeline->section].capacity - TIMELINE_PEAKS) /
           (TIMELINE_TIERS + trough_tiers);
}

static void add_to_tier(struct timeline *timeline, unsigned level, uint64_t period,
                        const void *record, const struct wire_tick *tick)
{
    struct tier *tier = &timeline->tiers[level];
    // A tier's first record gets a place to itself, which keeps the start of a climb.
    bool is_new = tier->periods < 2 || period != tier->period;
    tier->periods += is_new;
    tier->period = period;
    uint32_t turn = (tier->periods - 1) % periods_per_tier(timeline);
    uint64_t rss_bytes = wire_tick_rss_bytes(tick);
    if (is_new || rss_bytes > tier->rss_bytes ||
        (rss_bytes == tier->rss_bytes && tick->live_bytes > tier->live_bytes)) {
        tier->rss_bytes = rss_bytes;
        tier->live_bytes = tick->live_bytes;
        store(timeline, &timeline->places[level][turn], record);
    }
    if (timeline->keeps_troughs && level >= TIMELINE_FIRST_TROUGH_TIER &&
        (is_new || tick->live_bytes < tier->trough_bytes)) {
        tier->trough_bytes = tick->live_bytes;
        store(timeline, &timeline->trough_places[level][turn], record);
    }
}

void timeline_add(struct timeline *timeline, const void *record, const struct wire_tick *tick)
{
    uint32_t turn = timeline->tiers[0].periods++ % periods_per_tier(timeline);
    store(timeline, &timeline->places[0][turn], record);
    if (wire_tick_rss_bytes(tick) > timeline->peak_rss_bytes) {
        timeline->peak_rss_bytes = wire_tick_rss_bytes(tick);
        store(timeline, &timeline->peak_places[timeline->peaks++ % TIMELINE_PEAKS], record);
    }

    // A tier starts once the one before it has had a period, which spares short runs the copies.
    uint64_t period_ns = timeline->first_period_ns;
    for (unsigned level = 1; level < TIMELINE_TIERS && tick->time_ns >= period_ns / PERIOD_GROWTH;
         level++) {
        add_to_tier(timeline, level, tick->time_ns / period_ns, record, tick);
        period_ns *= PERIOD_GROWTH;
    }
}
