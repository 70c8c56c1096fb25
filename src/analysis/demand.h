// How much resident memory the program itself asked of the allocator, over time. Free memory up to
// that demand was or will be of use; what lies beyond it never is.
#pragma once

#include "analysis/analysis.h"

struct demand {
    double earlier_bytes; // the most up to this moment, from the start of the trace
    uint64_t earlier_ns;  // when
    double later_bytes;   // the most that is still to come
    // Live in blocks that are too small for a mapping of their own: now, and the most up to now.
    double small_bytes, earlier_small_bytes;
};

// Live bytes with their headers, less what was never touched; NAN if they were not observed.
double demand_at_tick(const struct analysis *analysis, const struct model_tick *tick);

// Live at the sites whose blocks are of such sizes on average.
double demand_bytes_in_sizes(const struct analysis *analysis, const struct ledger *ledger,
                             double from_bytes, double below_bytes);

// One for each working ledger. The caller frees the array.
struct demand *demand_by_ledger(const struct analysis *analysis);
