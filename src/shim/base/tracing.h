// Whether this process has a trace to write to. Any thread may ask; start-up, a fork child,
// an attach and a detach decide.
#pragma once

#include "shim/base/thread.h"

// Points into a page that a fork wipes, so a child that skipped the fork handlers, as one made by a
// raw clone does, stays out of its parent's trace.
extern bool *tracing __attribute__((visibility("hidden")));

// The shim was opened in a running process, so a trace may end and another begin.
extern bool tracing_is_late __attribute__((visibility("hidden")));

// Once, before tracing first begins.
void tracing_move_to_wiped_page(void);

// Ends such a trace. Visits that are under way go on.
void tracing_stop(void);

static inline bool is_tracing(void)
{
    return load_relaxed(tracing) && !self.is_shut_out;
}
