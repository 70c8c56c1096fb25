// Starts a new trace from what the process already has, as the tool saw it from outside. For the
// thread that attaches, before tracing begins. No count or index in the seed is trusted.
#pragma once

#include "wire/attach.h"

void seed_ranges(const struct wire_seed *seed);

// Asks the allocator where there was no walk, which may take its locks.
enum wire_older_blocks seed_blocks(const struct wire_seed *seed);
