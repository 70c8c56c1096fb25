// Lets a trace end while the process goes on. A shim that was loaded late may write one trace after
// another, and must know when no thread is at work on the last. So there each stretch of
// BOOKKEEPING is a visit, which is counted in and out. Lock-free; any thread may visit.
//
//      a visit that began without a trace never sees one
//      during a visit, self.slot is in the current trace
//
// The fast path makes no visit. A slot of an earlier trace stays mapped, with its countdowns at 0,
// which sends its thread to the general path, and so here.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Counts the traces that were begun late.
extern uint32_t visits_trace_number __attribute__((visibility("hidden")));

// Once, in a shim that was loaded late. Returns 0 or -errno.
long visits_start(void);

// Returns what visits_end takes, or NULL if there is no trace. Sets self.is_shut_out to match.
uint32_t *visits_begin(void);
void visits_end(uint32_t *count);

// After tracing has stopped: whether the last visit ended within a bounded wait.
bool visits_are_over(void);
