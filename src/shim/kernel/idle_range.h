// In a decommit storm each call advises the range of the call before it, and a little more. Asking
// the kernel about all of that range again would cost ten times what the call does, and hide the
// storm behind the shim's own time. So a thread that has taken no page fault since such a call
// takes the old range to be idle. Each thread calls these for itself.
#pragma once

#include "shim/base/lookup.h"

// Before an MADV_DONTNEED: the part of these pages that needs no look, or else an empty extent.
struct extent idle_range_within(struct extent pages);

// After it has succeeded.
void idle_range_keep(struct extent pages);

// The child's count of faults starts again.
void idle_range_after_fork(void);
