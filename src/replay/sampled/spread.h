// Decides when the copies of each life are born and die.
//
// The blocks that a sample stands for did not come all at once, but among those of its neighbours,
// and that mixing is what fragments a heap. A thread's clock counts its sampled births and deaths,
// so it runs with the thread's traffic, and stands still while the thread is idle. On that clock,
// the copies are spread as far as the nearest few lives of the same kind.
#pragma once

#include "replay/sampled/lives.h"

void spread(struct lives *lives);

// When this share of a life's copies, from 0 to 1, has been born, and has died.
uint64_t spread_birth_ns(const struct lives *lives, const struct life *life, double share);
uint64_t spread_death_ns(const struct lives *lives, const struct life *life, double share);
