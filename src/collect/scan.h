// The scan of a survey from outside: wire/survey.h, over pagemap and a copy of the trace's tables.
#pragma once

#include "trace/trace.h"

// Fills all of the survey but its tick. `tick` is one from just before. False
// if pagemap cannot be read, or the scan takes too long.
bool scan_process(pid_t pid, const struct trace *tables, const struct wire_tick *tick,
                  struct wire_survey *survey);
