#include "replay/rest.h"

#include "wire/less.h"

static void add_point(struct rest *rest, const struct wire_tick *tick, uint64_t anonymous_bytes)
{
    struct rest_point point = {tick->time_ns, tick->rss_file_bytes + tick->rss_shared_bytes +
                                                  tick->main_stack_bytes + anonymous_bytes};
    if (!(tick->flags & WIRE_TICK_HAS_RSS))
        return;
    g_array_append_val(rest->points, point);
    rest->peak_heap_bytes =
        MAX(rest->peak_heap_bytes, wire_less(wire_tick_rss_bytes(tick), point.bytes));
    if (wire_tick_rss_bytes(tick) > rest->peak_rss_bytes) {
        rest->peak_rss_bytes = wire_tick_rss_bytes(tick);
        rest->at_peak_bytes = point.bytes;
    }
}

void rest_read(struct rest *rest, const struct trace *trace)
{
    *rest = (struct rest){.points = g_array_new(FALSE, FALSE, sizeof(struct rest_point))};
    for (size_t i = 0; i < trace->surveys.count; i++) {
        const uint64_t *resident = trace->surveys.items[i].resident_bytes;
        add_point(rest, &trace->surveys.items[i].tick,
                  resident[WIRE_OWNER_PROGRAM] + resident[WIRE_OWNER_STACK] +
                      resident[WIRE_OWNER_STATIC]);
    }
    rest->is_whole = rest->points->len > 0;
    for (size_t i = 0; !rest->is_whole && i < trace->ticks.count; i++)
        add_point(rest, &trace->ticks.items[i], 0);
}

void rest_clear(struct rest *rest)
{
    g_array_unref(rest->points);
}

uint64_t rest_before(const struct rest *rest, size_t next)
{
    const struct rest_point *points = (const void *)rest->points->data;
    size_t count = rest->points->len;
    return count ? MIN(points[next ? next - 1 : 0].bytes, points[MIN(next, count - 1)].bytes) : 0;
}
