// The kernel memory calls in the text report.
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

// Prints its own headings.
void text_kernel(FILE *out, const struct analysis *analysis);
