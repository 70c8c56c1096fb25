// What became of a trace's process.
#pragma once

#include <stdbool.h>

enum trace_state { TRACE_RUNNING, TRACE_EXITED, TRACE_REPLACED, TRACE_UNFINISHED, TRACE_DETACHED };

// "running", "exited", "replaced", "unfinished" or "detached".
const char *trace_state_name(enum trace_state state);

// Whether the trace was brought to an end, and not merely cut off.
static inline bool trace_has_finished(enum trace_state state)
{
    return state != TRACE_RUNNING && state != TRACE_UNFINISHED;
}
