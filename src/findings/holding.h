// What an operator can do about memory that a known program holds: find the connection, and change
// the setting of that subsystem.
#pragma once

#include "analysis/holders.h"
#include "findings/finding.h"

// Records who is behind the finding, and adds those cures.
void finding_blame_holding(struct finding *finding, const struct model *model,
                           const struct holding *holding);

// The statement that shows the connection behind a holding, or NULL. The caller frees it.
char *holding_query(const struct model *model, const struct holding *holding);
