// A report as Prometheus metrics, in the text format. What was not observed has no series.
#pragma once

#include "report/report.h"

#include <stdio.h>

void prometheus_write(FILE *out, const struct report *report);

// For node_exporter's textfile collector: the file is replaced in one step, and anyone may read it.
bool prometheus_write_file(const struct report *report, const char *path, GError **error);
