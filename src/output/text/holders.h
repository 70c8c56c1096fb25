// Who holds the memory now, by thread and by subsystem, and which callers changed in a window.
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

void text_holders(FILE *out, const struct analysis *analysis);
void text_window_changes(FILE *out, const struct analysis *analysis);
