// Puts libc's clock_gettime, and so the tracer and the allocator, on a clock that owes nothing to
// the machine's speed: it moves when the host says so, and a little with each reading.
#pragma once

#include "replace_clock.h"

enum { READING_NS = 1000, CLOCKS = CLOCK_BOOTTIME + 1 };

static uint64_t clock_start_ns[CLOCKS], busy_ns, idle_ns;

static int read_own_clock(clockid_t clock, struct timespec *time)
{
    if (clock < 0 || clock >= CLOCKS)
        return errno = EINVAL, -1;
    bool counts_cpu = clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
    uint64_t ns = clock_start_ns[clock] + ADD(busy_ns, READING_NS) + (counts_cpu ? 0 : idle_ns);
    *time = (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    return 0;
}

static void start_own_clock(void)
{
    for (clockid_t clock = 0; clock < CLOCKS; clock++) {
        struct timespec now;
        MUST(clock_gettime(clock == CLOCK_MONOTONIC_COARSE ? CLOCK_MONOTONIC : clock, &now) == 0);
        clock_start_ns[clock] = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
    }
    replace_clock(read_own_clock);
}
