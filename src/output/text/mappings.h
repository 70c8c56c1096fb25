// The report's WHO MAPPED IT: the program's own mappings and its stacks, by caller.
#pragma once

#include "report/report.h"

#include <stdio.h>

void text_mappings(FILE *out, const struct report *report);
