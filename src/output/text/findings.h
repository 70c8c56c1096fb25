// The report's WHY and WHAT TO DO. Neither prints anything for a healthy run.
#pragma once

#include "report/report.h"

#include <stdio.h>

void text_findings(FILE *out, const struct report *report);
void text_cures(FILE *out, const struct report *report);
