// Whether this process has a trace to write to. Any thread may ask; start-up and a fork child
// decide.
#pragma once

#include <stdbool.h>

// Points into a page that a fork wipes, so a child that skipped the fork handlers, as one made by a
// raw clone does, stays out of its parent's trace.
extern bool *tracing __attribute__((visibility("hidden")));

// Once, before tracing first begins.
void tracing_move_to_wiped_page(void);

static inline bool is_tracing(void)
{
    return *tracing;
}
