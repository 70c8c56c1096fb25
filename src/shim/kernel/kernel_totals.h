// Adds a kernel call to the totals of wire/kernel.h, which outlast the rings. The thread that made
// the call does this, in a signal handler or under the allocator's locks.
#pragma once

#include "shim/kernel/call_cost.h"
#include "wire/format.h"

// `judgement` is for a call that gave memory back, and otherwise NULL.
void kernel_totals_add(const struct wire_event *event, const struct wire_release_totals *judgement,
                       struct call_work work);

void kernel_totals_after_fork(void);
