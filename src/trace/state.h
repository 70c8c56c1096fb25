// What became of a trace's process.
#pragma once

enum trace_state { TRACE_RUNNING, TRACE_EXITED, TRACE_REPLACED, TRACE_UNFINISHED };

// "running", "exited", "replaced" or "unfinished".
const char *trace_state_name(enum trace_state state);
