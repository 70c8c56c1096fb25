// Preloaded into the tool, so that it reads a running host at the host's own time, HOST_CLOCK_NS.
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    static uint64_t readings;
    const char *host_ns = getenv("HOST_CLOCK_NS");
    if (clock != CLOCK_MONOTONIC || !host_ns)
        return (int)syscall(SYS_clock_gettime, clock, time);
    uint64_t ns = strtoull(host_ns, NULL, 10) + ++readings * 1000;
    *time = (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    return 0;
}
