// What the threads' counters add up to, overall and by size class.
#pragma once

#include "analysis/timeline.h"
#include "words/figure.h"

// Live bytes are usable bytes. The counters cover the whole run, whatever the window.
struct totals {
    bool observed; // false if the program has its own malloc: then every count here is void
    uint64_t allocations, frees;
    uint64_t requested_bytes, usable_bytes;
    uint64_t live_blocks;
    uint64_t unmatched_frees; // of blocks whose allocation was not seen: at least this many
    struct figure live_bytes;
    struct figure peak_live_bytes; // within the window; its error is a bound
    uint64_t peak_live_time_ns;
};

struct size_class {
    uint64_t min_bytes, max_bytes; // usable; UINT64_MAX for the last class
    uint64_t allocations, frees;
    uint64_t requested_bytes, usable_bytes;
    uint64_t live_blocks, live_bytes;
    uint64_t unmatched_frees;
};

void totals_count(const struct model *model, const struct timeline *timeline, struct totals *totals,
                  struct size_class classes[WIRE_SIZE_CLASSES]);
