// Call sites as a gzipped pprof profile, with the sample types of a Go heap profile and the peaks.
// It carries its names, so its readers need no binaries.
#pragma once

#include "report/report.h"

#include <stdio.h>

void pprof_write(FILE *out, const struct report *report);
