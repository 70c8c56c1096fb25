// The JSON report's figures on memory: totals, rss, arenas, size_classes, lifetimes and timeline.
#pragma once

#include "analysis/analysis.h"
#include "output/json/fields.h"

void json_memory(json_object *root, const struct analysis *analysis);
