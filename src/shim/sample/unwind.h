// Walks the calling thread's stack with cached unwind rules. Any thread may call these. A walk
// never faults and never waits: at a frame that it cannot get past, it cuts the stack short.
#pragma once

#include "wire/samples.h"

#include <stdbool.h>

struct stack {
    unsigned count;
    bool cut_short;
    bool through_backend; // some frame is in the allocator's library
    wire_frame frames[WIRE_MAX_FRAMES];
};

// The frames start at the caller of the shim.
void unwind_stack(struct stack *stack);

// After a dlclose or a fork: forgets the rules, and the modules that they came from.
void unwind_forget(void);
