// How a thread enters and leaves a call, and where the fast paths hand a block over to be counted.
#pragma once

#include "shim/base/thread.h"
#include "shim/count/request.h"
#include "shim/process/startup.h"

// Puts the thread in a state, if its calls are counted at all, and returns the state to go back to.
// Returns STATE_OFF if the call should only be forwarded, which is best done by a jump: a
// sanitizer tells the loader's blocks from leaks by the caller's address.
static inline enum state thread_enter(enum state inner)
{
    if (__builtin_expect(self.state == STATE_NEW, 0))
        startup_attach_thread();
    enum state outer = self.state;
    if (outer >= STATE_OFF)
        return STATE_OFF;
    thread_set_state(inner);
    return outer;
}

// Undoes thread_enter, unless the thread was switched off meanwhile.
static inline void thread_leave(enum state outer)
{
    if (outer != STATE_OFF && self.state != STATE_OFF)
        thread_set_state(outer);
}

// These count a block and leave the call that was entered from `outer`. The first two take a block
// that the backend has returned, and the third frees one.
void *end_allocation(enum state outer, void *block, struct request request);
void *finish_allocation(void *block, size_t bytes, enum state outer);
void finish_free(void *block, enum state outer);
