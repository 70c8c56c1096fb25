// The report for a terminal: the answer first, then where, why and what to do, then the histograms.
#pragma once

#include "output/text/terminal.h"
#include "report/report.h"

#include <stdio.h>

void text_report(FILE *out, const struct report *report);

// Its first lines, which the report on a service shares.
void text_verdict(FILE *out, const char *headline, const GPtrArray *verdict, enum health health);

enum style text_health_style(enum health health);

// A long report's last line, which is the one that stays on the screen.
void text_point_to_brief(FILE *out);
