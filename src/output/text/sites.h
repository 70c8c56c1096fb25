// Who allocates: the report's WHO USES IT, and the full stacks of `report --sites`.
#pragma once

#include "report/report.h"

#include <stdio.h>

void text_callers(FILE *out, const struct analysis *analysis);

// The `most` sites with the highest peaks.
void text_sites(FILE *out, const struct report *report, size_t most);
