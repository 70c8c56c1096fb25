// The report's WHY, or its NOTES.
#pragma once

#include "report/report.h"

#include <stdio.h>

void text_findings(FILE *out, const struct report *report);
void text_finding(FILE *out, const struct finding *finding, size_t number);
