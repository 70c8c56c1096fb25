#include "shim/base/clock.h"

#include "shim/base/system.h"
#include "wire/less.h"

#include <gnu/libc-version.h>
#include <unistd.h>

static uint64_t start_ns;

// Before glibc 2.31, clock_gettime crashes until libc's constructor has found the vDSO. That also
// sets `environ`, and comes after the shim's.
static bool libc_can_tell_time(void)
{
    static bool can;
    if (unlikely(!load_relaxed(&can)))
        store_relaxed(&can, environ || strcmp(gnu_get_libc_version(), "2.31") >= 0);
    return load_relaxed(&can);
}

uint64_t clock_absolute_ns(clockid_t clock)
{
    struct timespec now = {0};
    if (libc_can_tell_time())
        clock_gettime(clock, &now);
    else
        system_call(clock_gettime, clock, &now);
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
