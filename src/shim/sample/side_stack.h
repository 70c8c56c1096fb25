// A place to run other people's code, libunwind and the allocators' statistics, so that the host
// cannot tell: on a stack of the shim's, with signals blocked and errno kept. One thread at a time
// gets in; the others do without.
#pragma once

#include "shim/base/thread.h"

// Runs the function with the thread in STATE_IN_SHIM. False if the stack is busy, or out of bounds.
bool side_stack_run(void (*function)(void *), void *argument);

// Keeps others out until side_stack_reopen, after waiting a bounded time for whoever is in.
void side_stack_close(void);
void side_stack_reopen(void);

void side_stack_after_fork(void);
