// A report as one page that works offline.
#pragma once

#include "report/report.h"

#include <stdio.h>

void html_report_write(FILE *out, const struct report *report);
