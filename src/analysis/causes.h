// Shares out a ledger's bytes among their causes, and finds the moment at which a cause costs most.
// A narrow cause takes its bytes before a broad one, so that one fault gives one finding:
//
//      free and resident = outside the tracer's sight + thread caches + untouched in huge pages
//                        + surplus, beyond the most that the program ever had in use
//                        + left over from a past peak
//                        + wanted again later, which is no one's fault
#pragma once

#include "analysis/demand.h"

enum cause {
    CAUSE_BYPASSED,
    CAUSE_THREAD_CACHES,
    CAUSE_HUGE_PAGES,
    CAUSE_RETENTION,
    CAUSE_ARENAS, // the part of CAUSE_RETENTION that one arena would save
    CAUSE_DRIFT,
    CAUSE_FRAGMENTATION,
    CAUSE_PAST_PEAK,
    CAUSE_ROUNDING,
    CAUSE_LAZY_FREE,
    CAUSE_BUILT_IN,
    CAUSE_NOT_MALLOC,
    CAUSES
};

struct causes {
    const struct ledger *ledger;
    struct demand demand;
    struct figure bytes[CAUSES];
};

// Makes analysis->causes.
struct causes *causes_by_ledger(const struct analysis *analysis);

// Less than either of these counts as nothing.
struct cause_query {
    enum cause cause;
    double least_bytes, least_share; // the latter of RSS
};

// Looks at the peak, at the end, and at what lasted for a quarter of the run, and gives the moment
// at which the cause costs most. False if it costs nothing at any of them.
bool causes_at_worst(const struct analysis *analysis, struct cause_query query,
                     struct causes *causes);
