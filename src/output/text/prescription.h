// The report's WHAT TO DO. It prints nothing for a healthy run.
#pragma once

#include "report/report.h"

#include <stdio.h>

void text_prescription(FILE *out, const struct report *report);

// "~380 MiB", "up to 20 MiB", "little", or nothing if it is not known.
struct words text_saving(struct figure saved);

// What stands above the cures' `saves_now`.
const char *text_saving_title(const struct analysis *analysis);
