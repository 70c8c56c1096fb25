// The flame graph's data: every site's stack, as a tree in which stacks share their outer frames.
// Its size is bounded; the smallest sites of a trace that has too many are summed into one.
#pragma once

#include "analysis/analysis.h"
#include "output/json/fields.h"

void html_put_stacks(json_object *root, const struct analysis *analysis);
