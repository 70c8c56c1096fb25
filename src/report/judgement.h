// Applies the rules, and says how grave each finding is.
#pragma once

#include "report/report.h"

// Fills in report->findings, the gravest first.
void judgement_make(struct report *report);

// The id of each rule, then of a service's own findings, and NULL after the last.
const char *judgement_rule_id(size_t index);
