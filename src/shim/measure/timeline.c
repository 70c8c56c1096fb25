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

void timeline_add(struct timeline *timeline, const void *record, const struct wire_tick *tick)
{
    uint32_t per_tier =
        (trace.header->sections[timeline->section].capacity - TIMELINE_PEAKS) / TIMELINE_TIERS;
    uint64_t rss_bytes = wire_tick_rss_bytes(tick);
    store(timeline, &timeline->places[0][timeline->tiers[0].periods++ % per_tier], record);
    if (rss_bytes > timeline->peak_rss_bytes) {
        timeline->peak_rss_bytes = rss_bytes;
        store(timeline, &timeline->peak_places[timeline->peaks++ % TIMELINE_PEAKS], record);
    }

    // A tier starts once the one before it has had a period, which spares short runs the copies.
    uint64_t period_ns = timeline->first_period_ns;
    for (unsigned level = 1; level < TIMELINE_TIERS && tick->time_ns >= period_ns / PERIOD_GROWTH;
         level++) {
        struct tier *tier = &timeline->tiers[level];
        // A tier's first record gets a place to itself, which keeps the start of a climb.
        bool is_new = tier->periods < 2 || tick->time_ns / period_ns != tier->period;
        if (is_new || rss_bytes > tier->rss_bytes) {
            *tier = (struct tier){tier->periods + is_new, tick->time_ns / period_ns, rss_bytes};
            store(timeline, &timeline->places[level][(tier->periods - 1) % per_tier], record);
        }
        period_ns *= PERIOD_GROWTH;
    }
}
