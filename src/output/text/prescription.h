// The report's WHAT TO DO. It prints nothing for a healthy run.
#pragma once

#include "report/report.h"

#include <stdio.h>

void text_prescription(FILE *out, const struct report *report);
