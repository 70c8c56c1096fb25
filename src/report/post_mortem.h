// The sentences with which the report on a killed process opens: its death, its memory limit, and
// what grew before.
#pragma once

#include "report/report.h"

void post_mortem_tell(GPtrArray *sentences, const struct analysis *analysis);
