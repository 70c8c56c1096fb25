// What successive looks at one running process add up to: its recent rates, and RSS and live bytes
// over time. An idle process takes no ticks, so the looks themselves are part of the record.
#pragma once

#include "analysis/analysis.h"

// NAN is not observed, here and in the rates.
struct monitor_point {
    uint64_t time_ns;
    double rss_bytes, live_bytes;
};

// Per second, since the look before.
struct monitor_rates {
    double allocations, allocated_bytes, minor_faults;
    double user_share, system_share; // of one core
    struct monitor_rate {
        double calls, bytes, ns; // by the wall clock
    } kernel[WIRE_KERNEL_CALLS];
};

struct monitor {
    GArray *points; // in time order; thinned when there are many
    struct monitor_rates rates;

    bool has_looked;
    uint64_t look_ns;
    struct totals totals;
    struct model_tick tick;
    struct model_calls calls[WIRE_KERNEL_CALLS];
};

// The first look's rates are those of the whole run so far.
void monitor_look(struct monitor *monitor, const struct analysis *analysis);

// Leaves it all zeros, which is also how it starts.
void monitor_clear(struct monitor *monitor);

// Fills `count` columns that divide the time from `from_ns` to the latest look: each has the point
// with the highest RSS in its stretch, or else the one before it.
void monitor_columns(const struct monitor *monitor, uint64_t from_ns, struct monitor_point *columns,
                     size_t count);
