// Finds the signature of a decommit storm in the release series: one range that is advised again
// and again, longer each time. Pure.
#pragma once

#include "analysis/kernel.h"

// `points` are in call order. Of several climbs, gives the one that reaches the longest range.
struct kernel_climb kernel_find_climb(const struct model_release *points, size_t count);
