// The report's chart of RSS against bytes in use over time, with the program's marks.
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

void text_timeline(FILE *out, const struct analysis *analysis);
