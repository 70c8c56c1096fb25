#include "shim/measure/vitals.h"

#include "shim/base/clock.h"
#include "shim/base/sections.h"
#include "shim/base/system.h"
#include "shim/base/trace_file.h"
#include "shim/pages/own_pages.h"
#include "wire/less.h"

#include <sys/resource.h>

// Summing a slot's counts reads 9 KiB, so one tick does only so many, in turn.
enum { SLOTS_PER_TICK = 64 };

// getrusage visits each thread, and read_slots its slot, mostly out of the cache.
static const uint64_t THREAD_NS = 300;

static const uint64_t STALE_NS = 10 * SECOND_NS;

struct block_counts {
    uint64_t allocations, frees;
};

static struct block_counts counted[WIRE_MAX_SLOTS], counted_sum;
static uint32_t next_slot;
static uint64_t shim_bytes;
static struct wire_tick last_read;

static uint64_t field(const char *status, const char *name)
{
    const char *text = strstr(status, name);
    uint64_t number = 0;
    if (!text)
        return 0;
    text += strlen(name);
    for (text += strspn(text, " \t"); *text >= '0' && *text <= '9'; text++)
        number = number * 10 + (*text - '0');
    return number;
}

// Through thread-self, because /proc/self shows no memory once the first thread has left.
static void read_status(struct wire_tick *tick)
{
    static char status[8192];
    long length = system_read_file("/proc/thread-self/status", status, sizeof status - 1, 0);
    status[length > 0 ? length : 0] = '\0';
    if (!strstr(status, "\nRssAnon:")) {
        note_limit(WIRE_LIMIT_NO_PROC, length < 0 ? length : 0);
        return;
    }
    uint64_t trace_bytes = sections_resident_bytes();
    bool trace_is_shared_memory = trace_file_is_in_memory();
    tick->flags |= WIRE_TICK_HAS_RSS;
    tick->threads = field(status, "\nThreads:");
    tick->tracer_bytes = trace_bytes + shim_bytes;
    tick->rss_anon_bytes = wire_less(field(status, "\nRssAnon:") * KIB, shim_bytes);
    tick->rss_file_bytes =
        wire_less(field(status, "\nRssFile:") * KIB, trace_is_shared_memory ? 0 : trace_bytes);
    tick->rss_shared_bytes =
        wire_less(field(status, "\nRssShmem:") * KIB, trace_is_shared_memory ? trace_bytes : 0);
    tick->rss_peak_bytes = wire_less(field(status, "\nVmHWM:") * KIB, tick->tracer_bytes);
    tick->vsz_bytes = wire_less(field(status, "\nVmSize:") * KIB, trace.header->file_bytes);
    tick->main_stack_bytes = field(status, "\nVmStk:") * KIB;
    if (strstr(status, "\nTHP_enabled:") && !field(status, "\nTHP_enabled:"))
        trace.header->process.huge_pages = WIRE_THP_NEVER;
}

static void read_usage(struct wire_tick *tick)
{
    struct rusage usage = {0};
    system_call(getrusage, RUSAGE_SELF, &usage);
    tick->user_ns = usage.ru_utime.tv_sec * SECOND_NS + usage.ru_utime.tv_usec * US_NS;
    tick->system_ns = usage.ru_stime.tv_sec * SECOND_NS + usage.ru_stime.tv_usec * US_NS;
    tick->minor_faults = usage.ru_minflt;
}

static void recount_slot(uint32_t index)
{
    struct block_counts now = {.frees = load_relaxed(&trace.slots[index].latest_free_bytes) != 0};
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++) {
        now.allocations += load_relaxed(&trace.slots[index].classes[i].allocations);
        now.frees += load_relaxed(&trace.slots[index].classes[i].frees);
    }
    for (unsigned i = 1; i < WIRE_SMALL_SIZES; i++) {
        now.allocations += load_relaxed(&trace.slots[index].small[i].allocations);
        now.frees += load_relaxed(&trace.slots[index].small[i].frees);
    }
    counted_sum.allocations += now.allocations - counted[index].allocations;
    counted_sum.frees += now.frees - counted[index].frees;
    counted[index] = now;
}

static uint64_t bytes_so_far(const struct wire_countdown *countdown)
{
    return load_relaxed(&countdown->until) - load_relaxed(&countdown->left);
}

static void read_slots(struct wire_tick *tick)
{
    uint32_t count = section_count(WIRE_SLOTS);
    for (uint32_t i = 0; i < count && i < SLOTS_PER_TICK; i++)
        recount_slot(next_slot++ % count);
    uint64_t live_bytes = 0, live_blocks = counted_sum.allocations - counted_sum.frees;
    for (uint32_t i = 0; i < count; i++) {
        tick->allocated_bytes += bytes_so_far(&trace.slots[i].allocated);
        live_bytes -= bytes_so_far(&trace.slots[i].freed);
    }
    for (uint32_t i = 0; i < section_count(WIRE_INHERITED); i++) {
        live_bytes += trace.inherited[i].usable_bytes - trace.inherited[i].freed_bytes;
        live_blocks += trace.inherited[i].allocations - trace.inherited[i].frees;
    }
    tick->allocations = counted_sum.allocations;
    tick->live_bytes = (int64_t)(live_bytes + tick->allocated_bytes);
    tick->live_blocks = (int64_t)live_blocks;
}

// Other threads can notice the descriptor that reading /proc takes, so it is not read while
// nothing has happened that moves RSS: no fault and no kernel call. The kernel's own doings, such
// as swapping, show within STALE_NS.
static void read_memory(struct wire_tick *tick)
{
    bool is_unchanged = last_read.flags && tick->time_ns < last_read.time_ns + STALE_NS &&
                        tick->minor_faults == last_read.minor_faults &&
                        tick->kernel_calls == last_read.kernel_calls;
    if (!is_unchanged) {
        last_read = *tick;
        read_status(&last_read);
    }
    const size_t first = offsetof(struct wire_tick, flags),
                 end = offsetof(struct wire_tick, live_bytes);
    memcpy((char *)tick + first, (char *)&last_read + first, end - first);
}

void vitals_read(struct wire_tick *tick)
{
    *tick = (struct wire_tick){.time_ns = clock_ns()};
    read_usage(tick);
    wire_tick_add_kernel_totals(tick, &trace.header->kernel);
    read_memory(tick);
    read_slots(tick);
    raise_shared(&trace.header->peak_rss_bytes, wire_tick_rss_bytes(tick));
    store_relaxed(&trace.header->latest_tick_ns, tick->time_ns);
}

uint64_t vitals_crowd_ns(void)
{
    return last_read.threads * THREAD_NS;
}

void vitals_measure_shim(void)
{
    uint64_t bytes = own_pages_shim_bytes();
    if (bytes != shim_bytes)
        last_read.flags = 0;
    shim_bytes = bytes;
}

void vitals_reset(void)
{
    system_discard(counted, sizeof counted);
    counted_sum = (struct block_counts){0};
    last_read.flags = 0;
}
