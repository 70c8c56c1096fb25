#include "shim/measure/limit_watch.h"

#include "shim/base/clock.h"
#include "shim/base/sections.h"
#include "shim/base/system.h"
#include "wire/less.h"

// A smaller process is read once, when it has lived for a second: a service may have thousands.
static const uint64_t NOTABLE_BYTES = 16 * MIB;

// Regular readings come this far apart, and take at most 1 part in 2,000 of the time.
static const uint64_t PERIOD_NS = 2 * SECOND_NS;
enum { BUDGET_PARTS = 2000 };

// The process calls for another when it has taken a quarter of the room that was left, or has grown
// by a quarter. Neither can go on for long.
enum { STEP_PARTS = 4 };
static const uint64_t LEAST_STEP_BYTES = 2 * MIB;

static struct {
    uint64_t taken, due_ns, next_bytes;
} progress;

static struct wire_file_reader reader;

// A container may lay a file system of its own over these files, which a malloc must not wait for.
static long read_file(const char *path, char *text, size_t room)
{
    return system_is_kernels_own(path) ? system_read_file(path, text, room, 0) : -ENOENT;
}

static void store(const struct wire_memory_limit *limit)
{
    uint32_t count = section_count(WIRE_MEMORY_LIMITS), index = NO_RECORD;
    if (count < trace.header->sections[WIRE_MEMORY_LIMITS].capacity)
        index = section_append(WIRE_MEMORY_LIMITS, 1);
    if (index == NO_RECORD && count)
        index = (uint32_t)(progress.taken % count);
    if (index != NO_RECORD)
        wire_write_sealed(section_record(WIRE_MEMORY_LIMITS, index), limit, sizeof *limit);
}

static uint64_t step_bytes(const struct wire_memory_limit *limit, uint64_t bytes)
{
    uint64_t room = wire_less(limit->limit_bytes + limit->cache_bytes, limit->used_bytes);
    return (room < bytes ? room : bytes) / STEP_PARTS + LEAST_STEP_BYTES;
}

uint64_t limit_watch_follow(const struct wire_tick *tick)
{
    uint64_t bytes = tick->rss_anon_bytes;
    bool is_notable = bytes >= NOTABLE_BYTES || tick->live_bytes >= (int64_t)NOTABLE_BYTES;
    bool is_due = is_notable ? tick->time_ns >= progress.due_ns || bytes >= progress.next_bytes
                             : progress.taken == 0 && tick->time_ns >= SECOND_NS;
    if (!is_due || tick->flags & WIRE_TICK_AT_EXIT)
        return 0;

    uint64_t start_ns = clock_absolute_ns(CLOCK_THREAD_CPUTIME_ID);
    struct wire_memory_limit limit;
    char *cgroup = trace.header->process.cgroup;
    reader.read = read_file;
    wire_find_cgroup(&reader, "/proc/self/cgroup", cgroup);
    bool is_known = wire_read_memory_limit(&reader, cgroup, &limit);
    limit.time_ns = tick->time_ns;
    if (is_known)
        store(&limit);

    uint64_t spent_ns = clock_absolute_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    progress.taken++;
    progress.due_ns =
        tick->time_ns + (spent_ns * BUDGET_PARTS > PERIOD_NS ? spent_ns * BUDGET_PARTS : PERIOD_NS);
    progress.next_bytes = bytes + step_bytes(&limit, bytes);
    return spent_ns;
}

void limit_watch_reset(void)
{
    memset(&progress, 0, sizeof progress);
}
