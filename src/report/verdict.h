// The sentences that open and close a report. The caller frees each result.
#pragma once

#include "report/report.h"

char *verdict_headline(const struct analysis *analysis);

// Needs the report's findings. Both arrays hold strings.
GPtrArray *verdict_answer(const struct report *report);
GPtrArray *verdict_caveats(const struct analysis *analysis);
