// What a cure takes off RSS, now and at the peak. It is priced at every moment of the run, over all
// the memory that it reaches, whichever cause that is put down to.
#pragma once

#include "analysis/causes.h"

// What one finding expects of a cure.
struct stake {
    enum cause cause; // CAUSES if it has none: then only its own moment can be priced
    const struct ledger *ledger;
    struct figure bytes;
};

struct treatment {
    enum cure_reach reach;
    const struct allocator *switches_to; // or NULL
    bool is_open_ended;                  // it is not known how far it will be taken
    bool is_temporary;                   // so it lowers no peak
    GArray *stakes;                      // struct stake; at least one
};

// Each may be a bound, or not observed.
struct savings {
    struct figure now; // for a finished run, at its end, before any teardown
    struct figure at_peak;
    struct figure then; // at the first stake's moment
    // Not for showing: the more of the first two, and the third, without a bound's margins.
    double likely_bytes, likely_then_bytes;
};

// The analysis must have causes.
struct savings savings_of(const struct analysis *analysis, const struct treatment *treatment);
