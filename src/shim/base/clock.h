// Time since the start of the trace. Any thread may read it, also in a signal handler.
#pragma once

#include <stdint.h>
#include <time.h>

// Makes now the time 0, and returns it by CLOCK_MONOTONIC.
uint64_t clock_restart(void);

uint64_t clock_absolute_ns(clockid_t clock);
uint64_t clock_ns(void);

// A third of the cost, and up to a scheduler tick behind.
uint64_t clock_coarse_ns(void);
