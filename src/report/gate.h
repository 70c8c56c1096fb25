// Which findings fail a check.
#pragma once

#include "report/report.h"

struct gate {
    enum finding_severity least;
    GPtrArray *ignored; // of the rules' own ids
};

// `severity` may be NULL, which means a warning. Each of `ignored`, which may be NULL too, is an id
// or a list of them. Fails on a name that it does not know, and lists those that it does.
bool gate_parse(struct gate *gate, const char *severity, char *const *ignored, GError **error);

bool gate_stops(const struct gate *gate, const struct finding *findings, size_t count);
