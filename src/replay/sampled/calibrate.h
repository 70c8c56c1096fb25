// Decides how many copies each life has, by its weight and the live bytes that the ticks counted.
//
// A cache of 64 MiB holds about 128 samples, so their estimate of it wanders by 9%, and a replay's
// peak would be that of the highest of these errors. The ticks know the true sum. Each sample
// stands for itself and for weight - 1 blocks that were not seen, and those are scaled until the
// sums agree (Richardson and Lucy's iteration). RSS takes no part in this, so it remains a test of
// the replay.
#pragma once

#include "replay/sampled/lives.h"

// The lives have been spread.
void calibrate(struct lives *lives, const struct trace *trace);
