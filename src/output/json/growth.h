// The report's `growth`.
#pragma once

#include "analysis/analysis.h"

#include <json.h>

void json_growth(json_object *root, const struct analysis *analysis);
