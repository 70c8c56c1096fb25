// The result of replay or compare, for a terminal: the answer, the table, and what to know about
// it.
#pragma once

#include "replay/ranking.h"

#include <stdio.h>

void text_ranking(FILE *out, const struct ranking *ranking);
