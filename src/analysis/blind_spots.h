// What a trace could not observe, and why.
#pragma once

#include "analysis/analysis.h"

// The model's own, and those that the rest of the analysis shows.
GArray *blind_spots_list(const struct analysis *analysis);
