// Puts the right allocator behind the shim, by starting the program again with another LD_PRELOAD.
// For start-up, before any other constructor has run.
#pragma once

#include "shim/base/settings.h"

// Does not return if the order has to change and can. Returns false, after one line on stderr, if
// the backend that the user asked for is not the one in use.
bool relaunch_if_needed(const struct launch *launch);
