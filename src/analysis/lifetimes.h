// How long blocks live, from the samples, or from every block in a full trace.
#pragma once

#include "model/model.h"
#include "words/figure.h"

struct lifetime_bucket {
    uint64_t max_ns;                 // UINT64_MAX for the last bucket
    struct figure blocks;            // freed at this age
    struct figure still_live_blocks; // alive at this age when the trace ends
    double bytes, still_live_bytes;
};

// Covers the whole run, whatever the window.
struct lifetimes {
    bool observed; // false if nothing was sampled
    bool exact;    // from a full trace
    struct lifetime_bucket buckets[WIRE_LIFETIME_BUCKETS];
    // Blocks, by wire_size_group() and bucket.
    double freed_by_size[WIRE_SIZE_GROUPS][WIRE_LIFETIME_BUCKETS];
    double still_live_by_size[WIRE_SIZE_GROUPS][WIRE_LIFETIME_BUCKETS];
};

void lifetimes_estimate(const struct model *model, struct lifetimes *lifetimes);

// The buckets, joined in pairs that end at 1, 10, 100... microseconds.
void lifetimes_by_decade(const struct lifetimes *lifetimes,
                         struct lifetime_bucket decades[WIRE_LIFETIME_DECADES]);
