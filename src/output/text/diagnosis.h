// The doctor's diagnosis, for a terminal.
#pragma once

#include "doctor/diagnosis.h"

#include <stdio.h>

void diagnosis_text(FILE *out, const struct diagnosis *diagnosis);

// The remarks and the recipe, without the verdict.
void diagnosis_text_steps(FILE *out, const struct diagnosis *diagnosis);

// Its file, its lines and the command that applies them.
void diagnosis_text_recipe(FILE *out, const struct recipe *recipe);
