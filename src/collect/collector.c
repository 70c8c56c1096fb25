#include "collect/collector.h"

#include "collect/observe.h"
#include "collect/series.h"
#include "proc/proc.h"
#include "wire/less.h"

#include <time.h>

#define MS_NS UINT64_C(1000000)

// Work that took t of CPU time is not done again for this many times t: 2%, 10% and 1% of a core.
enum { LOOK_PAUSE = 50, PEAK_PAUSE = 10, ROUTINE_PAUSE = 100 };

// A peak is surveyed at once when it is 2% above the last, and when RSS comes to rest at 0.5%.
enum { CLIMB_PER_MILLE = 20, REST_PER_MILLE = 5, CHANGE_PER_MILLE = 100 };

struct collector {
    struct observer observer;
    struct series *ticks, *surveys;
    uint64_t seen_bytes;                 // RSS at the last look, with the tracer's pages
    uint64_t peak_bytes, surveyed_bytes; // the same at the highest survey, and at the last
    uint64_t tick_due_ns, survey_due_ns;
};

struct collector *collector_new(struct trace_file *file, pid_t pid)
{
    struct collector *collector = g_new0(struct collector, 1);
    collector->observer = (struct observer){.file = file, .pid = pid};
    return collector;
}

void collector_free(struct collector *collector)
{
    if (!collector)
        return;
    series_free(collector->ticks);
    series_free(collector->surveys);
    g_free(collector);
}

static uint64_t cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000 * MS_NS + (uint64_t)used.tv_nsec;
}

// Pauses that were not needed count as credit, up to a point, so a burst is not held back.
static void pause_for(uint64_t *at_ns, uint64_t pause_ns)
{
    uint64_t earliest_ns = wire_less(trace_clock_ns(), 200 * MS_NS);
    *at_ns = MAX(*at_ns, earliest_ns) + pause_ns;
}

// A twentieth of the process's age, within bounds.
static uint64_t due_after(const struct wire_tick *tick, uint64_t least_ns, uint64_t most_ns)
{
    return trace_clock_ns() + CLAMP(tick->time_ns / 20, least_ns, most_ns);
}

static bool store(struct collector *collector, struct series **series, enum trace_chunk_type type,
                  const void *record, GError **error)
{
    if (!*series)
        *series = series_open(collector->observer.file, type, error);
    return *series && series_add(*series, record, error);
}

static bool store_tick(struct collector *collector, const struct wire_tick *tick, GError **error)
{
    collector->tick_due_ns = due_after(tick, 100 * MS_NS, 1000 * MS_NS);
    return store(collector, &collector->ticks, TRACE_CHUNK_TICKS, tick, error);
}

static bool take_tick(struct collector *collector, GError **error)
{
    struct wire_tick tick;
    return !observe_tick(&collector->observer, &tick) || store_tick(collector, &tick, error);
}

static bool take_survey(struct collector *collector, GError **error)
{
    struct wire_survey survey;
    if (!observe_survey(&collector->observer, &survey))
        return take_tick(collector, error);
    collector->surveyed_bytes = wire_tick_rss_bytes(&survey.tick) + survey.tick.tracer_bytes;
    collector->peak_bytes = MAX(collector->peak_bytes, collector->surveyed_bytes);
    collector->survey_due_ns = due_after(&survey.tick, 500 * MS_NS, 10000 * MS_NS);
    return store_tick(collector, &survey.tick, error) &&
           store(collector, &collector->surveys, TRACE_CHUNK_SURVEYS, &survey, error);
}

static bool exceeds(uint64_t bytes, uint64_t base_bytes, unsigned per_mille)
{
    return bytes > base_bytes + base_bytes / 1000 * per_mille;
}

static bool is_new_peak(const struct collector *collector, uint64_t rss_bytes)
{
    bool at_rest = rss_bytes <= collector->seen_bytes;
    return exceeds(rss_bytes, collector->peak_bytes, at_rest ? REST_PER_MILLE : CLIMB_PER_MILLE);
}

static bool has_changed(const struct collector *collector, uint64_t rss_bytes)
{
    return exceeds(rss_bytes, collector->surveyed_bytes, CHANGE_PER_MILLE) ||
           exceeds(collector->surveyed_bytes, rss_bytes, CHANGE_PER_MILLE);
}

bool collector_step(struct collector *collector, struct collector_pace *pace, GError **error)
{
    uint64_t now_ns = trace_clock_ns(), start_ns = cpu_ns();
    if (now_ns < pace->look_at_ns)
        return false;
    uint64_t rss_bytes = proc_read_rss_bytes(collector->observer.pid);
    bool peak = is_new_peak(collector, rss_bytes) && now_ns >= pace->peak_at_ns;
    bool routine = (now_ns >= collector->survey_due_ns || has_changed(collector, rss_bytes)) &&
                   now_ns >= pace->routine_at_ns;
    collector->seen_bytes = rss_bytes;
    if (peak || routine) {
        bool stored = take_survey(collector, error);
        pause_for(peak ? &pace->peak_at_ns : &pace->routine_at_ns,
                  (cpu_ns() - start_ns) * (peak ? PEAK_PAUSE : ROUTINE_PAUSE));
        return stored;
    }
    bool stored = now_ns < collector->tick_due_ns || take_tick(collector, error);
    pause_for(&pace->look_at_ns, (cpu_ns() - start_ns) * LOOK_PAUSE);
    return stored;
}
