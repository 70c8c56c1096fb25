// What a kernel call costs in CPU time, and which call site pays. The wall clock also runs while a
// thread waits for a core. Each thread calls these for itself, also under the allocator's locks.
#pragma once

#include "wire/kernel.h"

struct call_work {
    uint64_t cpu_ns;
    uint64_t bytes; // that the kernel went over
};

// Times are by clock_ns().
void call_cost_begin(uint64_t start_ns);
uint64_t call_cost_end(uint64_t wall_ns);

// Adds to one of the trace's totals. Whenever that passes a whole millisecond, the caller's stack
// is charged with it, so the sites share the total in proportion.
void call_cost_charge(uint64_t *total_ns, enum wire_cost cost, uint64_t ns);

void call_cost_after_fork(void);
