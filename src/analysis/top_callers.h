// Names the call sites behind a finding. A rule gives each site a number of bytes; they are summed
// by caller and by the way into it.
#pragma once

#include "analysis/analysis.h"
#include "words/units.h"

struct top_caller {
    const char *caller, *via; // `via` may be NULL
    const struct site *site;  // the largest of its sites
    double bytes;
    const struct subsystem *subsystem; // of that site, or NULL
};

// Largest first. Those under a tenth of the largest are left out.
struct top_callers {
    struct top_caller items[3];
    size_t count;
};

typedef double top_caller_measure(const struct analysis *analysis, const struct site *site,
                                  const void *context);
struct top_callers top_callers_by(const struct analysis *analysis, top_caller_measure *measure,
                                  const void *context);

// By what each had alive when the trace ends.
struct top_callers top_callers_now(const struct analysis *analysis);

// By how much more each had alive at `high` than at `low`.
struct top_callers top_callers_between(const struct analysis *analysis, const struct ledger *low,
                                       const struct ledger *high);

// "8,119 B", or the mean if they differ: "about 4 KiB".
struct words request_sizes_in_words(const struct site_usage *usage);
