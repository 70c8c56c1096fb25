// Two traces side by side, for a terminal.
#pragma once

#include "report/diff.h"

#include <stdio.h>

void text_diff(FILE *out, const struct diff *diff);
