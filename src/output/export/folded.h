// Folded stacks, as flamegraph.pl, inferno and speedscope read them: "main;load;grow 4096".
#pragma once

#include "analysis/analysis.h"
#include "analysis/site_measure.h"

#include <stdio.h>

void folded_write(FILE *out, const struct analysis *analysis, const struct site_measure *measure);
