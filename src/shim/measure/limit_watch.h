// Keeps the latest readings of the memory limit, which after a kill nobody else can take.
// For the thread that holds the ticks' lock.
#pragma once

#include "wire/format.h"

// Takes a reading if this tick calls for one. Returns how long that took.
uint64_t limit_watch_follow(const struct wire_tick *tick);

// In a fork child.
void limit_watch_reset(void);
