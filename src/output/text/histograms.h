// The report's histograms of size classes and lifetimes.
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

void text_size_classes(FILE *out, const struct analysis *analysis);
void text_lifetimes(FILE *out, const struct analysis *analysis);
