// Every record of a trace, one a line: `KIND name=value...`, or a JSON object whose "record" is the
// kind. Fields keep the names of src/wire. Buckets and totals that are all zeros are left out.
#pragma once

#include "trace/trace.h"

#include <stdio.h>

// Fails only if a full trace's events turn out to be damaged, after printing those before.
bool dump_write(FILE *out, const struct trace *trace, bool as_json, GError **error);
