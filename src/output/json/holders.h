// The JSON report's `threads` and `subsystems`.
#pragma once

#include "analysis/analysis.h"
#include "output/json/fields.h"

void json_holders(json_object *root, const struct analysis *analysis);
