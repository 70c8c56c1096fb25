// Shares a survey's anonymous memory out among its owners. A pure function.
#pragma once

#include "model/readings.h"
#include "words/figure.h"

// Each is a whole number, and together they are at most `anon_bytes`. None is observed if the
// survey met no range at all.
void owners_measure(const struct model_survey *survey, double anon_bytes,
                    struct figure owned[WIRE_OWNERS]);
