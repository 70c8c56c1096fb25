// Turns a full trace into the worker's script. It streams: its memory follows the live heap.
#pragma once

#include "replay/plan.h"

#include <stdio.h>

// Stops early, and still returns true, if `script` cannot be written: the worker then has the
// cause.
bool schedule_write(const struct trace *trace, const struct plan *plan, FILE *script,
                    const struct progress *progress, GError **error);
