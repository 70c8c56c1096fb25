// The report for a terminal: the answer first, then where, why and what to do, then the histograms.
#pragma once

#include "report/report.h"

#include <stdio.h>

void text_report(FILE *out, const struct report *report);
