#include "replay/worker/clock.h"

#include "replay/script.h"
#include "replay/worker/meter.h"
#include "replay/worker/old_glibc.h"
#include "wire/order.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

USE_FIRST_VERSION(dlsym);

enum { SECOND_NS = 1000000000, READING_PERIOD_NS = 10000000 };

static const unsigned WALL_CLOCKS = 1 << CLOCK_REALTIME | 1 << CLOCK_MONOTONIC |
                                    1 << CLOCK_MONOTONIC_RAW | 1 << CLOCK_REALTIME_COARSE |
                                    1 << CLOCK_MONOTONIC_COARSE | 1 << CLOCK_BOOTTIME;

// The allocator may ask before main.
static int ask_kernel(clockid_t id, struct timespec *now)
{
    return (int)syscall(SYS_clock_gettime, id, now);
}

static struct {
    int (*real)(clockid_t, struct timespec *);
    bool is_pretending;
    uint64_t start_ns[CLOCK_BOOTTIME + 1];
    uint64_t recorded_ns;
    uint64_t due_ns; // when waiting: the real time that stands for recorded_ns
} clocks = {.real = ask_kernel};

static uint64_t real_ns(clockid_t id)
{
    struct timespec now;
    clocks.real(id, &now);
    return now.tv_sec * (uint64_t)SECOND_NS + now.tv_nsec;
}

int clock_gettime(clockid_t id, struct timespec *now)
{
    if (!load_acquire(&clocks.is_pretending) || (unsigned)id > CLOCK_BOOTTIME ||
        !(WALL_CLOCKS >> id & 1))
        return clocks.real(id, now);
    uint64_t ns = clocks.start_ns[id] + load_relaxed(&clocks.recorded_ns);
    *now = (struct timespec){ns / SECOND_NS, ns % SECOND_NS};
    return 0;
}

void clock_start(bool really_wait)
{
    clocks.real = dlsym(RTLD_NEXT, "clock_gettime");
    for (clockid_t id = 0; id <= CLOCK_BOOTTIME; id++)
        clocks.start_ns[id] = real_ns(id);
    clocks.due_ns = clocks.start_ns[CLOCK_MONOTONIC];
    store_release(&clocks.is_pretending, !really_wait);
}

// A worker that has fallen behind does not catch up, since that would shorten the pauses.
static void wait_until(uint64_t time_ns)
{
    uint64_t now_ns = real_ns(CLOCK_MONOTONIC), pause_ns = time_ns - clocks.recorded_ns;
    if (now_ns > clocks.due_ns + READING_PERIOD_NS)
        clocks.due_ns = now_ns;
    clocks.due_ns += pause_ns < SCRIPT_LONGEST_PAUSE_S * (uint64_t)SECOND_NS
                         ? pause_ns
                         : SCRIPT_LONGEST_PAUSE_S * (uint64_t)SECOND_NS;

    for (uint64_t since_ns = now_ns; now_ns < clocks.due_ns;) {
        uint64_t left_ns = clocks.due_ns - now_ns;
        nanosleep(&(struct timespec){0, left_ns < READING_PERIOD_NS ? left_ns : READING_PERIOD_NS},
                  NULL);
        now_ns = real_ns(CLOCK_MONOTONIC);
        if (now_ns < clocks.due_ns && now_ns - since_ns < pause_ns)
            meter_read(clocks.recorded_ns + now_ns - since_ns);
    }
}

void clock_advance(uint64_t time_ns, bool hurries)
{
    meter_read(clocks.recorded_ns);
    if (!clocks.is_pretending && !hurries)
        wait_until(time_ns);
    store_relaxed(&clocks.recorded_ns, time_ns);
}
