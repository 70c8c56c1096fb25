// Keeps a section of timed records within its capacity for ever, by thinning them with age.
// One thread at a time.
//
// Tier 0 holds the latest records. Each later tier holds, for its latest periods, the record with
// the highest RSS in each, or of those the most live bytes. Its period is 16 times the one before,
// so the last spans decades. Two more places take turns holding the highest RSS of all, so that a
// kill during a write leaves the other.
//
// A leak shows in the lowest live bytes, so a timeline may also keep each period's trough. Those of
// tier 1 would be nearly all that it leaves out, so they start at tier 2.
//
//      capacity = TIMELINE_PEAKS + per_tier * (TIMELINE_TIERS + the tiers with troughs)
#pragma once

#include "wire/format.h"

enum {
    TIMELINE_TIERS = 8,
    TIMELINE_FIRST_TROUGH_TIER = 2,
    TIMELINE_MAX_PER_TIER = 256,
    TIMELINE_PEAKS = 2
};

struct timeline {
    enum wire_section_id section;
    uint64_t first_period_ns; // of tier 1
    bool keeps_troughs;

    // A place is a record's index + 1, or 0 until it is first needed.
    uint16_t peak_places[TIMELINE_PEAKS];
    uint64_t peaks, peak_rss_bytes;
    struct tier {
        uint64_t periods;           // that have a record
        uint64_t period, rss_bytes; // of the latest
        int64_t live_bytes, trough_bytes;
    } tiers[TIMELINE_TIERS];
    uint16_t places[TIMELINE_TIERS][TIMELINE_MAX_PER_TIER];
    uint16_t trough_places[TIMELINE_TIERS][TIMELINE_MAX_PER_TIER];
};

// `tick` is the record itself or a part of it.
void timeline_add(struct timeline *timeline, const void *record, const struct wire_tick *tick);
