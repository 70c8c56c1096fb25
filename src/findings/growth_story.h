// What the two growth rules say alike.
#pragma once

#include "findings/finding.h"

// Whether a rise is a finding. One that is all that a young process has done is only a note.
bool growth_is_a_finding(const struct analysis *analysis, const struct growth *growth);

// Sets the moment, the stake, the severity and the measures.
void growth_record(struct finding *finding, const struct analysis *analysis,
                   const struct growth *growth);

// "60 MiB a day", in the longest unit of time that the rise has lasted.
struct words growth_pace_in_words(double bytes, const struct growth *growth);
