// How findings name the program's own mappings, and threads that were never joined.
#pragma once

#include "analysis/mappings.h"
#include "findings/finding.h"

// Adds a sentence and a row for each of the largest callers among an owner's mappings, if any.
void finding_list_mappings(struct finding *finding, const struct model *model,
                           const GArray *mappings, enum wire_owner owner, const char *introduction);

// If finished threads have half of this many stacks or more, says so, gives the cure for `bytes`,
// and returns true.
bool finding_blame_unjoined_threads(struct finding *finding, const struct model *model,
                                    const struct ledger *ledger, double stacks,
                                    struct figure bytes);
