#include "analysis/growth.h"

#include "analysis/analysis.h"
#include "analysis/mappings.h"
#include "analysis/trend.h"
#include "wire/less.h"

#define MIB (1024.0 * 1024)

// A climb has lasted a fifth of the run, within these bounds: one query can allocate steadily for
// some seconds, and an operator should hear of a leak within a minute.
#define SHORTEST_CLIMB_NS 0.75e9
#define ALWAYS_A_CLIMB_NS 15e9
#define SHORTEST_LEVEL_NS 0.1e9

// A batch job grows until it is done, and a server until it has started.
#define BRIEF_JOB_NS 5e9
#define START_UP_NS 60e9

// To matter, a rise has added this much RSS, and these shares of its own kind and of all RSS.
#define LEAST_BYTES (16 * MIB)
#define LEAST_SHARE_OF_KIND 0.10
#define LEAST_SHARE_OF_RSS 0.02

// A change within a MiB and a hundredth of RSS is none.
#define SLACK_BYTES MIB
#define SLACK_SHARE 0.01

static enum wire_owner owner_of(enum growth_kind kind)
{
    return kind == GROWTH_STACKS ? WIRE_OWNER_STACK : WIRE_OWNER_PROGRAM;
}

static void add_point(GArray *points, uint64_t time_ns, double bytes)
{
    g_array_append_val(points, ((struct trend_point){(double)time_ns, bytes}));
}

static void add_live_bytes(GArray *points, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    if (!model_has_live_bytes(model) || !analysis->timeline.end)
        return;
    for (const struct model_tick *tick = model->ticks.items; tick <= analysis->timeline.end; tick++)
        add_point(points, tick->time_ns, (double)tick->live_bytes);
}

static void add_mapped_bytes(GArray *points, const struct analysis *analysis, enum wire_owner owner)
{
    const struct model *model = analysis->model;
    if (analysis->working_ledgers == 0 || !analysis->end->survey->has_mappings ||
        (owner == WIRE_OWNER_STACK && model->misses_libc_calls))
        return;
    for (size_t i = 0; i < model->surveys.count; i++) {
        const struct model_survey *survey = &model->surveys.items[i];
        if (survey->has_mappings && survey->tick.time_ns <= analysis->end->time_ns)
            add_point(points, survey->tick.time_ns, mappings_mapped_bytes(survey, owner));
    }
}

// A running process that has taken no tick lately has been idle.
static void add_idle_time(GArray *points, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    if (model->state != TRACE_RUNNING || analysis->window.to_ns < model->duration_ns ||
        !analysis->timeline.end)
        return;
    struct trend_point now = g_array_index(points, struct trend_point, points->len - 1);
    now.time_ns += (double)(model->duration_ns - analysis->timeline.end->time_ns);
    g_array_append_val(points, now);
}

static const struct ledger *ledger_before(const struct analysis *analysis, uint64_t time_ns)
{
    if (analysis->working_ledgers == 0)
        return NULL;
    const struct ledger *ledger = analysis->ledgers.items;
    while (ledger + 1 < analysis->end && ledger[1].time_ns <= time_ns)
        ledger++;
    return ledger;
}

// What came before the rise, such as a pool that is still untouched, says nothing about it.
static const struct ledger *ledger_within(const struct growth *growth, const struct ledger *end)
{
    const struct ledger *before = growth->before;
    bool next_is_early = before < end && before->time_ns < growth->from_ns &&
                         before[1].time_ns < (growth->from_ns + growth->to_ns) / 2;
    return next_is_early ? before + 1 : before;
}

// What part of a climb's bytes is resident, judged by those that came between two ledgers. A block
// that came on top of the climb is the newest, and so the first to be untouched.
static struct figure resident_share(enum growth_kind kind, double top_bytes,
                                    const struct ledger *before, const struct ledger *after)
{
    if (kind != GROWTH_HEAP) {
        g_autoptr(GArray) grown = mappings_grown(before, after, owner_of(kind));
        struct mapping all = mappings_total(grown);
        return figure_scaled(all.resident_bytes, all.mapped_bytes > 0 ? 1 / all.mapped_bytes : 0);
    }
    struct figure untouched = figure_difference(after->untouched_bytes, before->untouched_bytes);
    if (!figure_is_observed(untouched))
        return figure_exact(1);
    double live = (double)after->survey->tick.live_bytes;
    double on_top = CLAMP(live - top_bytes, 0, fmax(untouched.value, 0));
    double rise = live - on_top - (double)before->survey->tick.live_bytes;
    if (rise <= 0)
        return figure_exact(1);
    return (struct figure){CLAMP(1 - (untouched.value - on_top) / rise, 0, 1),
                           fmin(untouched.error / rise, 1)};
}

static double rss_bytes(const struct analysis *analysis)
{
    return analysis->timeline.end ? (double)analysis->timeline.end->rss_bytes : 0;
}

static bool matters(const struct analysis *analysis, enum growth_kind kind,
                    const struct growth *growth)
{
    double bytes = growth->resident_bytes.value, own_bytes = growth->to_bytes;
    if (growth->before)
        own_bytes =
            figure_or_zero(kind == GROWTH_HEAP     ? analysis->end->used_bytes
                           : kind == GROWTH_STACKS ? analysis->end->rows[LEDGER_STACKS]
                                                   : analysis->end->rows[LEDGER_PROGRAM_MAPPINGS]);
    return bytes >= LEAST_BYTES && bytes >= LEAST_SHARE_OF_KIND * own_bytes &&
           bytes >= LEAST_SHARE_OF_RSS * rss_bytes(analysis);
}

static bool was_freed_to_exit(const struct analysis *analysis, enum growth_kind kind,
                              const struct growth *growth)
{
    const struct model *model = analysis->model;
    if (analysis->timeline.teardown_ns == UINT64_MAX)
        return false;
    double last_bytes = kind == GROWTH_HEAP
                            ? analysis->totals.live_bytes.value
                            : mappings_mapped_bytes(&model->surveys.items[model->surveys.count - 1],
                                                    owner_of(kind));
    return last_bytes < (growth->from_bytes + growth->to_bytes) / 2;
}

static enum growth_doubt doubt_of(const struct analysis *analysis, enum growth_kind kind,
                                  const struct growth *growth, const struct climb *climb)
{
    const struct model *model = analysis->model;
    double length_ns = (double)(growth->to_ns - growth->from_ns);
    if (climb->recurs)
        return GROWTH_RECURS;
    if (!matters(analysis, kind, growth))
        return GROWTH_SLIGHT;
    if (climb->is_slowing)
        return GROWTH_SLOWING;
    if (length_ns < BRIEF_JOB_NS && was_freed_to_exit(analysis, kind, growth))
        return GROWTH_FREED;
    uint64_t before_ns = model->attachment.age_ns;
    if (model->state == TRACE_RUNNING && (double)(before_ns + model->duration_ns) < START_UP_NS &&
        before_ns + growth->from_ns < (before_ns + growth->to_ns) / 10)
        return GROWTH_STARTING;
    return GROWTH_NO_DOUBT;
}

// The series to judge, with or without its steps.
struct series {
    enum growth_kind kind;
    struct trend trend;
    const GArray *steps; // of struct trend_point: those that were taken out, or NULL
    double shortest_ns, slack_bytes;
};

static void pass_steps(struct growth *growth, const GArray *steps, const struct ledger *end)
{
    for (unsigned i = 0; steps && i < steps->len; i++) {
        const struct trend_point *step = &g_array_index(steps, struct trend_point, i);
        if (step->time_ns <= (double)growth->from_ns)
            break;
        growth->step_bytes += step->bytes;
        while (growth->within < end && (double)growth->within->time_ns < step->time_ns)
            growth->within++;
    }
}

static struct growth weigh_climb(const struct analysis *analysis, const struct series *series,
                                 const struct climb *climb, double now_ns)
{
    enum growth_kind kind = series->kind;
    struct growth growth = {
        .from_ns = (uint64_t)climb->from_ns,
        .to_ns = (uint64_t)now_ns,
        .from_bytes = climb->from_bytes,
        .to_bytes = climb->to_bytes,
        .before = ledger_before(analysis, (uint64_t)climb->from_ns),
    };
    struct figure share = figure_exact(1);
    if (growth.before) {
        growth.within = ledger_within(&growth, analysis->end);
        pass_steps(&growth, series->steps, analysis->end);
        share = resident_share(kind, climb->to_bytes, growth.within, analysis->end);
    }
    growth.resident_bytes = figure_scaled(share, climb->to_bytes - climb->from_bytes);
    growth.doubt = doubt_of(analysis, kind, &growth, climb);
    growth.state = growth.doubt ? GROWTH_RISING : GROWTH_GROWING;
    return growth;
}

static bool is_like_a_leak(const struct growth *growth)
{
    return growth->state == GROWTH_GROWING || growth->doubt == GROWTH_STARTING ||
           growth->doubt == GROWTH_IDLE;
}

// From when on the program has hardly allocated or touched anything.
static double idle_from_ns(const struct analysis *analysis, double slack_bytes)
{
    const struct model_tick *end = analysis->timeline.end, *tick = end;
    if (!end)
        return 0;
    for (; tick > analysis->timeline.ticks; tick--) {
        double faults = (double)wire_less(end->minor_faults, tick[-1].minor_faults);
        if ((double)wire_less(end->allocated_bytes, tick[-1].allocated_bytes) > slack_bytes ||
            faults * analysis->model->process.page_bytes > slack_bytes)
            break;
    }
    return (double)tick->time_ns;
}

// A leak rests while its program does, so a short rest after a long climb proves nothing.
static bool climbed_until_idle(const struct analysis *analysis, const struct series *series,
                               struct growth *growth)
{
    struct trend trend = series->trend;
    double now_ns = trend.points[trend.count - 1].time_ns;
    double idle_ns = idle_from_ns(analysis, series->slack_bytes);
    while (trend.count > 1 && trend.points[trend.count - 1].time_ns > idle_ns)
        trend.count--;
    double until_ns = trend.points[trend.count - 1].time_ns;
    trend.longest_ns -= now_ns - until_ns;
    struct climb climb;
    if (!trend_find_climb(&trend, fmax(ALWAYS_A_CLIMB_NS, now_ns - idle_ns), &climb))
        return false;
    *growth = weigh_climb(analysis, series, &climb, until_ns);
    bool was_like_a_leak = is_like_a_leak(growth);
    growth->state = GROWTH_RISING;
    growth->doubt = GROWTH_IDLE;
    return was_like_a_leak;
}

static struct growth judge_series(const struct analysis *analysis, const struct series *series)
{
    const struct trend *trend = &series->trend;
    double now_ns = trend->points[trend->count - 1].time_ns;
    struct climb climb;
    if (trend_find_climb(trend, fmax(series->shortest_ns, SHORTEST_CLIMB_NS), &climb)) {
        struct growth growth = weigh_climb(analysis, series, &climb, now_ns);
        if (climb.to_bytes - climb.from_bytes > series->slack_bytes &&
            (!climb.recurs || matters(analysis, series->kind, &growth)))
            return growth;
    }
    struct growth resting;
    if (climbed_until_idle(analysis, series, &resting))
        return resting;
    double level_ns = trend_level_ns(trend, fmax(series->shortest_ns / 2, SHORTEST_LEVEL_NS),
                                     series->slack_bytes);
    return (struct growth){
        .state = level_ns > 0 ? GROWTH_LEVEL : GROWTH_UNKNOWN,
        .from_ns = (uint64_t)(now_ns - level_ns),
        .to_ns = (uint64_t)now_ns,
    };
}

struct growth growth_judge(const struct analysis *analysis, enum growth_kind kind)
{
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct trend_point));
    if (kind == GROWTH_HEAP)
        add_live_bytes(points, analysis);
    else
        add_mapped_bytes(points, analysis, owner_of(kind));
    if (points->len < 2)
        return (struct growth){.state = GROWTH_UNKNOWN};
    add_idle_time(points, analysis);

    struct trend trend = {(void *)points->data, points->len, 0};
    double now_ns = trend.points[trend.count - 1].time_ns;
    trend.longest_ns = now_ns - fmax(trend.points[0].time_ns, (double)analysis->window.from_ns);
    struct series series = {
        .kind = kind,
        .trend = trend,
        .shortest_ns = fmin(trend.longest_ns / 5, ALWAYS_A_CLIMB_NS),
        .slack_bytes = SLACK_BYTES + SLACK_SHARE * rss_bytes(analysis),
    };
    struct growth growth = judge_series(analysis, &series);
    if (is_like_a_leak(&growth))
        return growth;

    // A pool that is enlarged while a leak goes on makes the climb uneven, and hides it. The leak
    // must have been seen to go on after the step.
    g_autoptr(GArray) steps = trend_remove_steps((void *)points->data, points->len, LEAST_BYTES);
    series.steps = steps;
    struct growth between_steps = judge_series(analysis, &series);
    return is_like_a_leak(&between_steps) && between_steps.step_bytes > 0 &&
                   between_steps.within < analysis->end
               ? between_steps
               : growth;
}
