// Names the call sites behind a finding on CPU time.
#pragma once

#include "findings/finding.h"

// Adds a sentence and a row for each of the callers that paid most of a cost, over the whole run.
void payers_list(struct finding *finding, const struct analysis *analysis, enum wire_cost cost);
