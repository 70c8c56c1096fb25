// The live blocks of an untraced process: their sizes, and the C++ types that own them.
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

void text_block_types(FILE *out, const struct analysis *analysis);
void text_block_sizes(FILE *out, const struct analysis *analysis);
