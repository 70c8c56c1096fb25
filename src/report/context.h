// The sentences around a report's answer: which process it is about, and what it cannot show.
// The caller frees each result.
#pragma once

#include "report/report.h"

char *context_headline(const struct analysis *analysis);
GPtrArray *context_caveats(const struct analysis *analysis);
