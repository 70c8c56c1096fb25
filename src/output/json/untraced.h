// What the JSON report has only for a process that is not traced.
#pragma once

#include "output/json/fields.h"
#include "report/report.h"

// Adds to a report that is otherwise complete, and makes null what takes a trace.
void json_untraced(json_object *root, const struct report *report);
