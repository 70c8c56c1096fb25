// Lets a host skip time, so that months pass in a second and a busy machine changes no shape.
#pragma once

#include "memory/scene.h"
#include "replace_clock.h"

#include <sys/syscall.h>

#define MINUTE_MS 60000L
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

static long skipped_ms;

static int read_fast_clock(clockid_t clock, struct timespec *time)
{
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(SYS_clock_gettime), "D"(clock), "S"(time)
                     : "rcx", "r11", "memory");
    if (clock != CLOCK_THREAD_CPUTIME_ID && clock != CLOCK_PROCESS_CPUTIME_ID) {
        long ns = time->tv_nsec + LOAD(skipped_ms) * 1000000;
        *time = (struct timespec){time->tv_sec + ns / 1000000000, ns % 1000000000};
    }
    return (int)result;
}

static inline void start_fast_clock(void)
{
    replace_clock(read_fast_clock);
}

// Then allocates enough for the tracer to look at the clock.
static inline void pass_ms(long ms)
{
    ADD(skipped_ms, ms);
    for (int i = 0; i < 12; i++)
        free(malloc(30000));
}
