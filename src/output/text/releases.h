// Draws advised length against call number, in characters. A storm shows as ramps.
#pragma once

#include "analysis/kernel.h"

#include <stdio.h>

// Prints nothing if there are too few calls to make a picture.
void text_releases(FILE *out, const struct kernel_analysis *kernel);
