// Reads the figures of one tick: from /proc, from the kernel's accounts, and from the slots.
// For the thread that holds the ticks' lock.
#pragma once

#include "wire/format.h"

void vitals_read(struct wire_tick *tick);

// About how much longer that takes for the number of threads that it last saw.
uint64_t vitals_crowd_ns(void);

// Measures the shim's static tables again, which a tick leaves out of RSS.
void vitals_measure_shim(void);

// In a fork child.
void vitals_reset(void);
