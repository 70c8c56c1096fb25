// The report on an untraced process, for people and for scripts. `next_start` says how to trace it.
#pragma once

#include "analysis/untraced/first_look.h"
#include "doctor/diagnosis.h"
#include "output/json/fields.h"

void first_look_text(FILE *out, const struct first_look *look, const struct diagnosis *next_start);

// With the keys of a traced report, and null for all that takes a trace.
json_object *first_look_json(const struct first_look *look, const struct diagnosis *next_start);
