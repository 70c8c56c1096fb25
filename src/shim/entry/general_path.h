// How a thread enters and leaves a call, and where the fast paths hand a block over to be counted.
#pragma once

#include "shim/base/thread.h"
#include "shim/count/request.h"
#include "shim/process/startup.h"

// Puts the thread in a state, if its calls are counted at all, and returns the state to go back to.
// Returns STATE_OFF if the call should only be forwarded.
static inline enum state thread_enter(enum state inner)
{
    if (__builtin_expect(self.state == STATE_NEW, 0))
        startup_attach_thread();
    enum state outer = self.state;
    if (outer >= STATE_OFF)
        return STATE_OFF;
    self.state = inner;
    return outer;
}

// Undoes thread_enter, unless the thread was switched off meanwhile.
static inline void thread_leave(enum state outer)
{
    if (outer != STATE_OFF && self.state != STATE_OFF)
        self.state = outer;
}

// For a block that the backend has already returned, before or after the thread
// has left the call, and for a free.
void *end_allocation(enum state outer, void *block, struct request request);
void *finish_allocation(void *block, size_t bytes);
void release_generally(void *block);
