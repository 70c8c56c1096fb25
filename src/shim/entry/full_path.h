// Full mode's twin of the fast path: it counts a block in the same way, and appends its event to
// the thread's stream. For a thread in STATE_FAST_FULL.
#pragma once

#include <stddef.h>

void *full_path_malloc(size_t bytes);
void full_path_free(void *block);
