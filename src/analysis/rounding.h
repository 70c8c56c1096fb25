// What rounding blocks up costs at each site, and what it would cost on another allocator.
#pragma once

#include "analysis/analysis.h"

// What one of a site's blocks takes from the heap, with its header.
double rounding_taken_bytes(const struct analysis *analysis, const struct site *site);

// A top_caller_measure, whose context is a ledger.
double rounding_wasted_bytes(const struct analysis *analysis, const struct site *site,
                             const void *ledger);

// `other` must have block_bytes. Negative if it rounds worse.
struct figure rounding_saved_by(const struct allocator *other, const struct analysis *analysis,
                                const struct ledger *ledger);
