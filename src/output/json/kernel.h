// The kernel memory calls in the JSON report.
#pragma once

#include "analysis/analysis.h"

#include <json.h>

// Adds "madvise" and "kernel" to the report's root.
void json_kernel(json_object *root, const struct analysis *analysis);
