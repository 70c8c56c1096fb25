#include "analysis/monitor.h"

enum { MAX_POINTS = 8192 };

static struct monitor_point *point_at(const struct monitor *monitor, size_t index)
{
    return &g_array_index(monitor->points, struct monitor_point, index);
}

// Halves the older half, keeping the higher of each pair.
static void thin(struct monitor *monitor)
{
    size_t pairs = monitor->points->len / 4;
    for (size_t i = 0; i < pairs; i++) {
        const struct monitor_point *pair = point_at(monitor, 2 * i);
        *point_at(monitor, i) = pair[pair[1].rss_bytes > pair[0].rss_bytes];
    }
    g_array_remove_range(monitor->points, pairs, pairs);
}

static void add_points(struct monitor *monitor, const struct analysis *analysis)
{
    if (!monitor->points)
        monitor->points = g_array_new(false, false, sizeof(struct monitor_point));
    for (size_t i = 0; i < analysis->timeline.count; i++) {
        const struct model_tick *tick = &analysis->timeline.ticks[i];
        if (monitor->has_looked && tick->time_ns <= monitor->tick.time_ns)
            continue;
        struct monitor_point point = {
            tick->time_ns,
            tick->has_rss ? (double)tick->rss_bytes : NAN,
            analysis->totals.observed || model_is_walked(analysis->model) ? (double)tick->live_bytes
                                                                          : NAN,
        };
        g_array_append_val(monitor->points, point);
        if (monitor->points->len > MAX_POINTS)
            thin(monitor);
    }
}

static double per_second(uint64_t now, uint64_t before, double ns)
{
    return ns > 0 ? fmax((double)now - (double)before, 0) * 1e9 / ns : NAN;
}

static void rate_counters(struct monitor *monitor, const struct analysis *analysis)
{
    struct monitor_rates *rates = &monitor->rates;
    double ns = (double)analysis->model->duration_ns - (double)monitor->look_ns;
    const struct totals *totals = &analysis->totals;
    double heap_ns = totals->observed ? ns : NAN;
    rates->allocations = per_second(totals->allocations, monitor->totals.allocations, heap_ns);
    rates->allocated_bytes =
        per_second(totals->usable_bytes, monitor->totals.usable_bytes, heap_ns);
    monitor->totals = *totals;

    double kernel_ns = analysis->kernel.not_observed ? NAN : ns;
    for (size_t i = 0; i < WIRE_KERNEL_CALLS; i++) {
        struct model_calls now = analysis->kernel.detail.by_call[i], was = monitor->calls[i];
        rates->kernel[i].calls = per_second(now.calls, was.calls, kernel_ns);
        rates->kernel[i].bytes = per_second(now.bytes, was.bytes, kernel_ns);
        rates->kernel[i].ns = per_second(now.ns, was.ns, kernel_ns);
        monitor->calls[i] = now;
    }
    monitor->look_ns = analysis->model->duration_ns;
}

static void rate_cpu(struct monitor *monitor, const struct timeline *timeline)
{
    const struct model_tick *was = &monitor->tick;
    const struct model_tick *now = timeline->count ? &timeline->ticks[timeline->count - 1] : was;
    double ns = (double)now->time_ns - (double)was->time_ns;
    monitor->rates.minor_faults = per_second(now->minor_faults, was->minor_faults, ns);
    monitor->rates.user_share = per_second(now->user_ns, was->user_ns, ns) / 1e9;
    monitor->rates.system_share = per_second(now->system_ns, was->system_ns, ns) / 1e9;
    if (ns > 0)
        monitor->tick = *now;
}

void monitor_look(struct monitor *monitor, const struct analysis *analysis)
{
    add_points(monitor, analysis);
    rate_counters(monitor, analysis);
    rate_cpu(monitor, &analysis->timeline);
    monitor->has_looked = true;
}

void monitor_clear(struct monitor *monitor)
{
    g_clear_pointer(&monitor->points, g_array_unref);
    *monitor = (struct monitor){0};
}

void monitor_columns(const struct monitor *monitor, uint64_t from_ns, struct monitor_point *columns,
                     size_t count)
{
    double span_ns = (double)monitor->look_ns - (double)from_ns;
    struct monitor_point latest = {0, NAN, NAN};
    size_t next = 0, length = monitor->points->len;
    while (next < length && point_at(monitor, next)->time_ns < from_ns)
        latest = *point_at(monitor, next++);
    for (size_t i = 0; i < count; i++) {
        double end_ns = i + 1 < count ? from_ns + span_ns * (i + 1) / count : INFINITY;
        columns[i] = latest;
        for (size_t first = next; next < length && point_at(monitor, next)->time_ns < end_ns;
             next++) {
            latest = *point_at(monitor, next);
            if (next == first || latest.rss_bytes >= columns[i].rss_bytes)
                columns[i] = latest;
        }
    }
}
