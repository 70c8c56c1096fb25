#include "replay/worker/meter.h"

#include "replay/script.h"
#include "replay/worker/system.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_BYTES = 1 << 20 }; // a user may be in any number of groups
enum { BUFFERED_READINGS = 2048, LIMIT_CHECK_BYTES = 4 << 20 };

static struct {
    int fd;
    char *status;
    uint64_t limit_bytes, high_water_bytes, unchecked_bytes;
    struct script_reading *readings;
    size_t count;
} meter;

static void read_status(void)
{
    ssize_t length = pread(meter.fd, meter.status, STATUS_BYTES - 1, 0);
    if (length <= 0)
        give_up("the worker cannot read /proc/self/status: %m");
    meter.status[length] = '\0';
}

static uint64_t field(const char *name)
{
    const char *line = strstr(meter.status, name);
    if (!line)
        give_up("/proc/self/status has no %s", name + 1);
    return strtoull(line + strlen(name), NULL, 10);
}

static void check_limit(uint64_t coming_bytes)
{
    read_status();
    uint64_t bytes = 1024 * (field("\nRssAnon:") + field("\nRssShmem:"));
    if (bytes + coming_bytes > meter.limit_bytes)
        give_up("stopped at %" PRIu64 " MiB, before this machine ran out of memory", bytes >> 20);
}

void meter_start(uint64_t limit_bytes)
{
    meter.fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (meter.fd < 0)
        give_up("the worker cannot open /proc/self/status: %m");
    meter.status = own_memory(STATUS_BYTES);
    meter.readings = own_memory(BUFFERED_READINGS * sizeof *meter.readings);
    meter.limit_bytes = limit_bytes;

    // A replay may share a machine with the server that it is about. It should be the one to go.
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    (void)!write(score, "1000", 4);
    close(score);
}

// The high-water mark catches a peak between two readings, such as that of a realloc that copies.
// It includes the worker's own pages, which only ever grow.
void meter_read(uint64_t time_ns)
{
    check_limit(0);
    uint64_t bytes = 1024 * field("\nRssAnon:"), peak_bytes = bytes;
    uint64_t high_water_bytes = 1024 * field("\nVmHWM:"), rss_bytes = 1024 * field("\nVmRSS:");
    if (high_water_bytes > meter.high_water_bytes && high_water_bytes > rss_bytes)
        peak_bytes += high_water_bytes - rss_bytes;
    meter.high_water_bytes = high_water_bytes;

    meter.readings[meter.count++] = (struct script_reading){time_ns, bytes, peak_bytes};
    if (meter.count == BUFFERED_READINGS)
        meter_flush();
}

// Until the next check, the blocks also take headers, stacks and places in the worker's table.
void meter_expect(uint64_t bytes)
{
    meter.unchecked_bytes += bytes;
    if (meter.unchecked_bytes < LIMIT_CHECK_BYTES)
        return;
    check_limit(bytes + 2 * (uint64_t)LIMIT_CHECK_BYTES);
    meter.unchecked_bytes = 0;
}

void meter_flush(void)
{
    ssize_t bytes = meter.count * sizeof *meter.readings;
    if (write(SCRIPT_READINGS_FD, meter.readings, bytes) != bytes)
        give_up("the worker cannot write its readings: %m");
    meter.count = 0;
}

unsigned meter_count_threads(void)
{
    read_status();
    return field("\nThreads:");
}
