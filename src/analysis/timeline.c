#include "analysis/timeline.h"

#include "wire/less.h"

#include <math.h>

// A pause in the last fall of live bytes is part of the teardown unless it lasts this long.
static double longest_pause_ns(uint64_t run_ns)
{
    return CLAMP(0.15 * (double)run_ns, 100e6, 60e9);
}

// The survey that a tick starts ends a little later, and still belongs to it if nothing fell.
static uint64_t end_of_survey_ns(const struct model *model, const struct model_tick *tick)
{
    uint64_t end_ns = tick->time_ns;
    for (size_t i = 0; i < model->surveys.count; i++) {
        const struct model_tick *surveyed = &model->surveys.items[i].tick;
        if (surveyed->time_ns > end_ns && surveyed->time_ns < tick[1].time_ns &&
            (double)surveyed->live_bytes >= 0.985 * (double)tick->live_bytes)
            end_ns = surveyed->time_ns;
    }
    return end_ns;
}

// Walks back from the exit for as long as live bytes keep having been higher.
static uint64_t find_teardown_ns(const struct model *model)
{
    if (model->ticks.count == 0 || (model->state != TRACE_EXITED && model->state != TRACE_REPLACED))
        return UINT64_MAX;
    const struct model_tick *first = model->ticks.items, *last = &first[model->ticks.count - 1];
    const struct model_tick *top = last;
    double pause_ns = longest_pause_ns(last->time_ns);
    for (const struct model_tick *tick = last; tick-- > first;) {
        if ((double)tick->live_bytes > 1.015 * (double)top->live_bytes + 64 * 1024)
            top = tick;
        else if ((double)(top->time_ns - tick->time_ns) > pause_ns)
            break;
    }
    bool fell = (double)top->live_bytes > 1.05 * (double)last->live_bytes + 1024 * 1024;
    return fell ? end_of_survey_ns(model, top) : UINT64_MAX;
}

static void count_activity(struct timeline *timeline, const struct model_tick *before)
{
    const struct model_tick *after = &timeline->ticks[timeline->count - 1];
    timeline->user_ns = wire_less(after->user_ns, before->user_ns);
    timeline->system_ns = wire_less(after->system_ns, before->system_ns);
    timeline->minor_faults = wire_less(after->minor_faults, before->minor_faults);
    timeline->allocations = wire_less(after->allocations, before->allocations);
    timeline->allocated_bytes = wire_less(after->allocated_bytes, before->allocated_bytes);
}

// The kernel's high-water mark catches a peak between two ticks, but it belongs to a window only
// if it rose there.
static void find_peaks(struct timeline *timeline, const struct model_tick *before)
{
    double earlier_peak = (double)before->rss_peak_bytes;
    for (size_t i = 0; i < timeline->count; i++) {
        const struct model_tick *tick = &timeline->ticks[i];
        if (!tick->has_rss)
            continue;
        uint64_t rss_bytes = tick->rss_bytes;
        if (i < timeline->working_count &&
            (!timeline->peak || rss_bytes > timeline->peak->rss_bytes))
            timeline->peak = tick;
        if ((double)tick->rss_peak_bytes > earlier_peak)
            rss_bytes = MAX(rss_bytes, tick->rss_peak_bytes);
        timeline->peak_rss_bytes = MAX(timeline->peak_rss_bytes, rss_bytes);
        timeline->peak_vsz_bytes = MAX(timeline->peak_vsz_bytes, tick->vsz_bytes);
        timeline->peak_threads = MAX(timeline->peak_threads, tick->threads);
    }
}

// A mark's readings are taken just before it. An idle process takes none, and old ones are thinned
// out, so a window that holds no survey opens with the last one before it.
static uint64_t find_first_reading_ns(const struct model *model, const struct window *window)
{
    uint64_t tick_ns = window->from_ns, survey_ns = window->from_ns;
    bool holds_survey = false, at_mark = false;
    for (size_t i = 0; i < model->marks.count; i++)
        at_mark = at_mark || model->marks.items[i].time_ns == window->from_ns;
    for (size_t i = 0; i < model->ticks.count && model->ticks.items[i].time_ns <= window->from_ns;
         i++)
        tick_ns = model->ticks.items[i].time_ns;
    for (size_t i = 0; i < model->surveys.count; i++) {
        uint64_t time_ns = model->surveys.items[i].tick.time_ns;
        survey_ns = time_ns <= window->from_ns ? time_ns : survey_ns;
        holds_survey = holds_survey || window_holds(window, time_ns);
    }
    return !holds_survey ? MIN(tick_ns, survey_ns) : at_mark ? tick_ns : window->from_ns;
}

bool timeline_covers(const struct timeline *timeline, uint64_t reading_ns)
{
    return window_holds(&timeline->window, reading_ns) ||
           (reading_ns >= timeline->first_reading_ns && reading_ns < timeline->window.from_ns);
}

void timeline_read(const struct model *model, const struct window *window,
                   struct timeline *timeline)
{
    static const struct model_tick start;
    *timeline = (struct timeline){
        .window = *window,
        .first_reading_ns = find_first_reading_ns(model, window),
        .teardown_ns = find_teardown_ns(model),
        .duration_ns = window->to_ns - window->from_ns,
    };
    for (size_t i = 0; i < model->ticks.count; i++) {
        const struct model_tick *tick = &model->ticks.items[i];
        if (!timeline_covers(timeline, tick->time_ns))
            continue;
        if (timeline->count++ == 0)
            timeline->ticks = tick;
        if (tick->time_ns <= timeline->teardown_ns) {
            timeline->working_count++;
            timeline->end = tick;
        }
    }
    if (timeline->count == 0)
        return;
    const struct model_tick *before = window->from_ns > 0 ? timeline->ticks : &start;
    count_activity(timeline, before);
    find_peaks(timeline, before);
}
