// The JSON report's `callers` and `sites`.
#pragma once

#include "analysis/analysis.h"
#include "output/json/fields.h"

void json_sites(json_object *root, const struct analysis *analysis);
