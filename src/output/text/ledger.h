// The report's WHERE THE RSS IS, and its table of glibc's arenas.
#pragma once

#include "report/report.h"

#include <stdio.h>

void text_ledger(FILE *out, const struct report *report);
void text_arenas(FILE *out, const struct analysis *analysis);
