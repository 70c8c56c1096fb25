// Marks the shim's own work, as against the host's and the backend's. Whatever leaves the fast path
// for the trace starts with BOOKKEEPING, before it asks is_tracing(), and until its scope ends:
//
//   - floating point has its default rounding, traps nothing, and leaves no flag for the host;
//   - a signal handler that forks can tell that it has interrupted the shim;
//   - the trace, if there is one, stays mapped (visits.h).
//
// It nests. The host's own call is never made under it.
#pragma once

#include "shim/base/thread.h"
#include "shim/base/tracing.h"
#include "shim/base/visits.h"

struct bookkeeping {
    bool was_under_way, was_shut_out;
    struct arch_float host;
    uint32_t *visit;
};

static inline struct bookkeeping bookkeeping_begin(void)
{
    bool was_under_way = self.is_bookkeeping, was_shut_out = self.is_shut_out;
    self.is_bookkeeping = true;
    return (struct bookkeeping){was_under_way, was_shut_out, arch_float_enter(),
                                unlikely(tracing_is_late) ? visits_begin() : NULL};
}

static inline void bookkeeping_end(const struct bookkeeping *outer)
{
    if (unlikely(outer->visit))
        visits_end(outer->visit);
    arch_float_leave(outer->host);
    self.is_shut_out = outer->was_shut_out;
    self.is_bookkeeping = outer->was_under_way;
}

#define BOOKKEEPING                                                                                \
    __attribute__((cleanup(bookkeeping_end), unused)) const struct bookkeeping outer_bookkeeping = \
        bookkeeping_begin()

// For an entry point: whether it was called from a handler that has interrupted this thread's work
// on the trace. The fast path does that work before it sets the state back.
static inline bool bookkeeping_is_interrupted(void)
{
    return self.is_bookkeeping || self.state > STATE_OFF;
}
