#include "analysis/timeline.h"

#include "wire/less.h"

#include <math.h>

#define MIB (1024.0 * 1024)

// A program may pause in its teardown, to flush or to wait for a thread: for this share of the run,
// within these bounds. Once it has freed its memory, it exits soon.
#define PAUSE_SHARE 0.15
#define SHORTEST_PAUSE_NS 0.1e9
#define LONGEST_PAUSE_NS 60e9
#define LAST_PAUSE_NS 2e9

// On a busy machine, a program may stop for this long in the middle of a fall.
#define WAIT_FOR_A_CORE_NS 1e9

// A mark's own readings are taken just before it.
#define MARK_LEAD_NS 0.25e9

// The shim keeps readings less than a second apart for a minute, and thins out older ones.
#define THINNED_GAP_NS 1e9
#define THINNED_AGE_NS 60e9

// The most that a program held, of several ticks.
struct height {
    double live_bytes, rss_bytes, vsz_bytes;
};

static struct height height_of(const struct model_tick *tick)
{
    return (struct height){(double)tick->live_bytes, (double)tick->rss_bytes,
                           (double)tick->vsz_bytes};
}

static struct height higher(struct height a, struct height b)
{
    return (struct height){fmax(a.live_bytes, b.live_bytes), fmax(a.rss_bytes, b.rss_bytes),
                           fmax(a.vsz_bytes, b.vsz_bytes)};
}

// Whether the program freed or unmapped a share of its memory, and some bytes more. RSS that falls
// alone is the allocator's doing, or the kernel's.
static bool fell(struct height from, struct height to, double share, double bytes)
{
    double rss_fall = from.rss_bytes - to.rss_bytes;
    return from.live_bytes - to.live_bytes > share * to.live_bytes + bytes ||
           (rss_fall > share * to.rss_bytes + MIB && from.vsz_bytes - to.vsz_bytes > rss_fall / 2);
}

static bool fell_a_little(struct height from, struct height to)
{
    return fell(from, to, 0.015, MIB / 16);
}

static bool fell_clearly(struct height from, struct height to)
{
    return fell(from, to, 0.05, MIB);
}

// The survey that a tick starts ends a little later, and still belongs to it if nothing fell.
static uint64_t end_of_survey_ns(const struct model *model, const struct model_tick *tick)
{
    uint64_t end_ns = tick->time_ns;
    for (size_t i = 0; i < model->surveys.count; i++) {
        const struct model_tick *surveyed = &model->surveys.items[i].tick;
        if (surveyed->time_ns > end_ns && surveyed->time_ns < tick[1].time_ns &&
            !fell_a_little(height_of(tick), height_of(surveyed)))
            end_ns = surveyed->time_ns;
    }
    return end_ns;
}

// Walks back from the exit for as long as the program keeps having held more. A quiet program takes
// no ticks, so a silence is a pause like any other.
static uint64_t find_teardown_ns(const struct model *model)
{
    if (model->ticks.count == 0 || (model->state != TRACE_EXITED && model->state != TRACE_REPLACED))
        return UINT64_MAX;
    const struct model_tick *first = model->ticks.items, *last = &first[model->ticks.count - 1];
    const struct model_tick *top = last;
    struct height at_exit = height_of(last), most = at_exit;
    double pause_ns =
        CLAMP(PAUSE_SHARE * (double)last->time_ns, SHORTEST_PAUSE_NS, LONGEST_PAUSE_NS);
    for (const struct model_tick *tick = last; tick-- > first;) {
        bool is_higher = fell_a_little(height_of(tick), most);
        double allowed_ns = !fell_clearly(most, at_exit) ? fmin(pause_ns, LAST_PAUSE_NS)
                            : is_higher                  ? fmax(pause_ns, WAIT_FOR_A_CORE_NS)
                                                         : pause_ns;
        if ((double)(top->time_ns - tick->time_ns) > allowed_ns)
            break;
        if (is_higher) {
            top = tick;
            most = higher(most, height_of(tick));
        }
    }
    return fell_clearly(most, at_exit) ? end_of_survey_ns(model, top) : UINT64_MAX;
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

static double slack_bytes(const struct model_tick *tick)
{
    return MIB + 0.02 * (double)tick->rss_bytes;
}

// Whether readings were dropped between this tick and the next, rather than never taken because the
// program was idle.
static bool is_thinned_after(const struct model *model, const struct model_tick *tick)
{
    const struct model_tick *next = tick + 1;
    double faulted_bytes =
        (double)wire_less(next->minor_faults, tick->minor_faults) * model->process.page_bytes;
    double allocated_bytes = (double)wire_less(next->allocated_bytes, tick->allocated_bytes);
    return (double)(next->time_ns - tick->time_ns) > THINNED_GAP_NS &&
           (double)(model->duration_ns - tick->time_ns) > THINNED_AGE_NS &&
           fmax(faulted_bytes, allocated_bytes) > slack_bytes(tick);
}

static bool is_alike(const struct model_tick *a, const struct model_tick *b)
{
    return fabs((double)a->rss_bytes - (double)b->rss_bytes) <= slack_bytes(a) &&
           fabs((double)a->live_bytes - (double)b->live_bytes) <= slack_bytes(a);
}

// Whether the ticks show that nothing changed from an earlier reading until the window opened.
static bool still_holds(const struct model *model, const struct model_tick *reading,
                        const struct window *window)
{
    for (size_t i = 1; i < model->ticks.count; i++) {
        const struct model_tick *tick = &model->ticks.items[i];
        if (tick[-1].time_ns >= window->from_ns)
            break;
        if (tick->time_ns > reading->time_ns &&
            (!is_alike(reading, tick) || is_thinned_after(model, tick - 1)))
            return false;
    }
    return true;
}

static bool is_of_opening_mark(const struct model *model, const struct model_tick *reading,
                               const struct window *window)
{
    bool at_mark = false;
    for (size_t i = 0; i < model->marks.count; i++)
        at_mark = at_mark || model->marks.items[i].time_ns == window->from_ns;
    return at_mark && (double)(window->from_ns - reading->time_ns) <= MARK_LEAD_NS;
}

// A window opens with its mark's readings. An idle process takes none, so one that holds no survey
// opens with the last readings before it, as far as they were still true.
static uint64_t find_first_reading_ns(const struct model *model, const struct window *window)
{
    const struct model_tick *tick = NULL, *surveyed = NULL;
    bool holds_survey = false;
    for (size_t i = 0; i < model->ticks.count && model->ticks.items[i].time_ns <= window->from_ns;
         i++)
        tick = &model->ticks.items[i];
    for (size_t i = 0; i < model->surveys.count; i++) {
        const struct model_tick *reading = &model->surveys.items[i].tick;
        surveyed = reading->time_ns <= window->from_ns ? reading : surveyed;
        holds_survey = holds_survey || window_holds(window, reading->time_ns);
    }
    uint64_t first_ns = window->from_ns;
    const struct model_tick *readings[] = {tick, holds_survey ? NULL : surveyed};
    for (size_t i = 0; i < G_N_ELEMENTS(readings); i++) {
        const struct model_tick *reading = readings[i];
        bool is_latest = reading && (!tick || reading->time_ns >= tick->time_ns);
        if ((is_latest && is_of_opening_mark(model, reading, window)) ||
            (reading && !holds_survey && still_holds(model, reading, window)))
            first_ns = MIN(first_ns, reading->time_ns);
    }
    return first_ns;
}

// Each stretch keeps its highest RSS, so only a gap that is large for the window can hide its peak.
static const struct model_tick *find_thinned_gap(const struct model *model,
                                                 const struct window *window)
{
    const struct model_tick *widest = NULL;
    uint64_t widest_ns = (window->to_ns - window->from_ns) / 4;
    for (size_t i = 0; window->narrowed && i + 1 < model->ticks.count; i++) {
        const struct model_tick *tick = &model->ticks.items[i];
        uint64_t shared_ns =
            wire_less(MIN(tick[1].time_ns, window->to_ns), MAX(tick->time_ns, window->from_ns));
        if (shared_ns > widest_ns && is_thinned_after(model, tick)) {
            widest = tick;
            widest_ns = shared_ns;
        }
    }
    return widest;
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
        .before_gap = find_thinned_gap(model, window),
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
