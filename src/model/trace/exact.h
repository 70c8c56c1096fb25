// What a full trace makes exact: lifetimes and peak live bytes. One pass over the events, in memory
// that follows the number of live blocks.
#pragma once

#include "model/blocks.h"
#include "trace/full/events.h"

// The figures are exact when lost_events is 0. Otherwise they describe the events that were kept.
struct exact_summary {
    uint64_t allocations, frees; // in the chunks
    uint64_t requested_bytes;
    uint64_t lost_events; // allocations and frees that the counters have and the chunks lack
    uint64_t last_event_ns;

    // Usable bytes, with what a fork child inherited.
    uint64_t live_bytes, peak_live_bytes;
    uint64_t peak_live_time_ns;

    // Blocks by the age at which they were freed; the variances are 0.
    struct model_lifetimes freed;
    // Blocks that were never freed, by their age at the end of the trace.
    struct model_lifetimes still_live;
    uint64_t unmatched_frees; // of blocks that were inherited, or whose allocation was lost
};

// For a trace that trace_is_full(). False if a chunk is damaged; `summary` then covers the events
// before it, and the rest counts as lost. `progress` may be NULL.
bool exact_summarise(const struct trace *trace, const struct progress *progress,
                     struct exact_summary *summary, GError **error);

// The loss, given the allocations and frees that a walk found and the sum of its FULL_LOSS events.
// While a collector is at work, the events that it has yet to write are not lost.
uint64_t exact_lost_events(const struct trace *trace, uint64_t kept, uint64_t dropped);

// The usable bytes that a fork child started with.
uint64_t exact_inherited_bytes(const struct trace *trace);
