// Splits the allocator's resident bytes at one survey into the first five rows of the ledger.
// docs/report.md derives the estimates and their errors.
#pragma once

#include "analysis/ledger.h"

// Takes ledger->survey and ledger->heap_bytes. Fills in those rows, held_bytes and untouched_bytes.
// `rounding_share` is that of all allocations, for a survey that has no sample.
void heap_split(const struct model *model, double rounding_share, struct ledger *ledger);
