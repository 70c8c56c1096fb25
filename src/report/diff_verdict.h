// A diff in a few sentences, with its largest real change first.
#pragma once

#include "report/diff.h"

// The caller frees it.
char *diff_verdict(const struct diff *diff);
