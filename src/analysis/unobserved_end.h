// Whether a trace stops just after a large allocation, before a reading of RSS could show it in
// use. That is how a process looks that was killed while it filled a block.
#pragma once

#include "analysis/analysis.h"

// A clause for the blind spot that says how much, and whose, or NULL.
char *unobserved_end_in_words(const struct analysis *analysis);
