// Two traces side by side, for scripts. docs/report.md lists the fields.
#pragma once

#include "output/json/fields.h"
#include "report/diff.h"

// The caller frees the result, as json_write() does.
json_object *json_diff(const struct diff *diff);
