// What stands between a report without a warning and "nothing to fix". That is a claim, and it
// needs a heap that was examined, at the moments that matter, with little left unexplained.
#pragma once

#include "report/report.h"

// An empty array of struct doubt.
GArray *doubts_new(void);

// Needs the report's findings. Returns an array of struct doubt, the weightiest first.
GArray *doubts_list(const struct report *report);
