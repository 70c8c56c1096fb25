// What a trim did, or would do.
#pragma once

#include "inject/trim.h"

#include <stdio.h>

void text_trim(FILE *out, const struct trim *trim);

// One line of a series, with the time of day.
void text_trim_line(FILE *out, const struct trim *trim);
