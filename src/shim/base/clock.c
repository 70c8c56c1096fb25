#include "shim/base/clock.h"

#include "shim/base/system.h"
#include "wire/less.h"

static uint64_t start_ns;

uint64_t clock_absolute_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

uint64_t clock_restart(void)
{
    return start_ns = clock_absolute_ns(CLOCK_MONOTONIC);
}

uint64_t clock_ns(void)
{
    return clock_absolute_ns(CLOCK_MONOTONIC) - start_ns;
}

uint64_t clock_coarse_ns(void)
{
    uint64_t now_ns = clock_absolute_ns(CLOCK_MONOTONIC_COARSE);
    return wire_less(now_ns, start_ns);
}
