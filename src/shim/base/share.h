// Keeps this trace, with all the others, to their share of the file system; wire/retention.h says
// what that is. While the file system is nearly empty, that costs one statfs for each growth.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Whether a trace may start in this directory, which outlives it. May first remove dead ones.
// Returns 0, -EDQUOT if the share is used up, or -ENOSPC. For start-up and for a fork child.
long share_admit(const char *directory, bool is_fork_child);

// Whether a trace of `own_bytes` may grow by `bytes`. Any thread may ask, also in a signal handler.
bool share_allows(uint64_t own_bytes, uint64_t bytes);

// May remove dead traces, to make up for one of this size.
void share_at_exit(uint64_t own_bytes);
