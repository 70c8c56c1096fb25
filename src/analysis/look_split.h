// The ledger's rows for the heap of an untraced process, as far as a look has counted them.
#pragma once

#include "analysis/ledger.h"

// As heap_split(). What a walk could not read is left unexplained, and is each row's error.
void look_split(const struct model *model, struct ledger *ledger);
