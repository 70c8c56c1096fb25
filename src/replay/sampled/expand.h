// Turns a default trace into the worker's script, by making the copies of its lives. It streams:
// its memory follows the live heap.
#pragma once

#include "replay/plan.h"

#include <stdio.h>

// As plan_make does for a full trace, but without a walk over the blocks.
void expand_plan(struct plan *plan, const struct trace *trace);

// Stops early if `script` cannot be written: the worker then has the cause.
void expand_write(const struct plan *plan, uint64_t checked_ns, FILE *script,
                  const struct progress *progress);
