// What was looked at and gave no finding, so that silence can be told from not looking.
#pragma once

#include "report/report.h"

// Needs the report's findings. Returns an array of struct check.
GArray *checks_make(const struct report *report);
