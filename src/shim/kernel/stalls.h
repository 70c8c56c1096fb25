// Adds up the kernel calls that one call of the allocator makes, and counts those that stall.
// Each thread calls these for itself.
#pragma once

#include "shim/kernel/call_cost.h"
#include "wire/ring.h"

// For a kernel call that has ended, wherever it was made.
void stalls_add(const struct wire_event *event, struct call_work work);

// For an entry point that counts no block, and so cannot be told from its last call otherwise.
void stalls_separate(void);

void stalls_after_fork(void);
