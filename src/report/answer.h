// The report's answer, in a few sentences of which the first can stand alone.
#pragma once

#include "report/report.h"

// Needs the report's findings, doubts and health. Returns an array of strings.
GPtrArray *answer_make(const struct report *report);
