#include "report/doubts.h"

// A survey stands for a moment whose RSS was at most this much higher than its own.
#define NEAR_SHARE 0.15

// To a running process, a peak from longer ago than this is over.
#define RECENT_PEAK_NS 3600e9

static const char WATCH[] = "Repeat the load with `malltrace watch PID` beside it, or under "
                            "`malltrace run`, which survey from outside.";

// Each returns the reason to doubt, a clause without a full stop, or NULL.

static char *if_blind(const struct report *report, const char *name)
{
    const struct blind_spot *spot = analysis_blind_spot(report->analysis, name);
    return spot ? g_strconcat("the trace has not seen ", spot->reason, NULL) : NULL;
}

static char *if_limited(const struct report *report, const char *name)
{
    const struct blind_spot *spot = analysis_blind_spot(report->analysis, name);
    return spot ? g_strdup(spot->reason) : NULL;
}

static char *not_traced(const struct report *report)
{
    return model_is_traced(report->model) ? NULL : g_strdup("the process is not traced");
}

static char *unobserved_end(const struct report *report)
{
    return if_blind(report, "unobserved_end");
}

static char *history_thinned(const struct report *report)
{
    return if_blind(report, "history_thinned");
}

static char *no_residency(const struct report *report)
{
    return if_limited(report, "no_residency");
}

static char *unseen_namespace(const struct report *report)
{
    return if_limited(report, "unseen_namespace");
}

static char *ranges_lost(const struct report *report)
{
    return if_limited(report, "ranges_lost");
}

static char *bypassed(const struct report *report)
{
    const struct finding *finding = report_finding(report, "bypassed");
    if (finding && !finding->is_over)
        return g_strdup_printf("the use of %s was not seen", FIGURE(finding->bytes_at_stake));
    return NULL;
}

static char *unseen_allocations(const struct report *report)
{
    return analysis_blind_spot(report->analysis, "unseen_allocations")
               ? g_strdup("some allocations were not seen")
               : NULL;
}

static char *unexamined(const struct report *report)
{
    const struct ledger *ledger = report->ledger;
    if (!ledger || !figure_is_observed(ledger->held_bytes))
        return g_strdup("the heap could not be examined");
    if (figure_is_bound(ledger->used_bytes) &&
        finding_is_worth_memory(ledger->used_bytes.value, (double)ledger->rss_bytes))
        return g_strdup("the heap's free memory could not be told from what is in use");
    return NULL;
}

static bool is_near(const struct ledger *ledger, uint64_t rss_bytes)
{
    double missed = (double)rss_bytes - (double)ledger->rss_bytes;
    return missed < FINDING_MIN_BYTES || missed < NEAR_SHARE * (double)rss_bytes;
}

static uint64_t peak_time_ns(const struct timeline *timeline)
{
    size_t i = 0;
    while (i + 1 < timeline->count &&
           (double)MAX(timeline->ticks[i].rss_peak_bytes, timeline->ticks[i].rss_bytes) <
               (1 - NEAR_SHARE / 2) * (double)timeline->peak_rss_bytes)
        i++;
    return timeline->ticks[i].time_ns;
}

static char *missed_peak(const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    const struct timeline *timeline = &analysis->timeline;
    if (!analysis->peak || !timeline->count || is_near(analysis->peak, timeline->peak_rss_bytes))
        return NULL;
    if (analysis_is_of_the_present(analysis) &&
        (double)(analysis->window.to_ns - peak_time_ns(timeline)) > RECENT_PEAK_NS)
        return NULL;
    return g_strdup_printf("RSS reached %s, and no survey saw more than %s of it",
                           BYTES(timeline->peak_rss_bytes), BYTES(analysis->peak->rss_bytes));
}

// An idle process takes no ticks, so a reading is stale when memory has moved since, and not by
// age.
static char *stale_survey(const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    const struct ledger *end = analysis->end;
    const struct model_tick *tick = analysis->timeline.end;
    if (!end || !tick)
        return NULL;
    double rss = (double)end->rss_bytes;
    double moved = fabs((double)tick->live_bytes - (double)end->survey->tick.live_bytes);
    if (analysis->model->state != TRACE_EXITED &&
        analysis->window.to_ns == analysis->model->duration_ns)
        moved = fmax(
            moved, fabs(analysis->totals.live_bytes.value - (double)end->survey->tick.live_bytes));
    if (is_near(end, tick->rss_bytes) &&
        (moved < FINDING_MIN_BYTES || moved < 2 * NEAR_SHARE * rss))
        return NULL;
    return g_strdup_printf("the last survey is from %s, and memory use has changed much since",
                           DURATION(end->time_ns));
}

static char *unexplained(const struct report *report)
{
    const struct ledger *ledger = report->ledger;
    double bytes = ledger ? ledger->rows[LEDGER_UNEXPLAINED].value : 0;
    if (!ledger || !finding_is_worth_memory(bytes, (double)ledger->rss_bytes))
        return NULL;
    return g_strdup_printf("%s of RSS (%s) is unexplained", PERCENT(bytes, ledger->rss_bytes),
                           BYTES(bytes));
}

// A rise that the program has come down from before, or freed to exit, leaves nothing open.
static char *still_rising(const struct report *report)
{
    for (enum growth_kind kind = 0; kind < GROWTH_KINDS; kind++) {
        const struct growth *growth = &report->analysis->growth[kind];
        if (growth->doubt == GROWTH_IDLE)
            return g_strdup_printf("memory use rose by %s in %s, until the program fell idle",
                                   FIGURE(growth->resident_bytes),
                                   DURATION(growth->to_ns - growth->from_ns));
        if (growth->state == GROWTH_RISING && growth->doubt != GROWTH_RECURS &&
            report->model->state != TRACE_EXITED && report->model->state != TRACE_REPLACED &&
            growth->resident_bytes.value >= FINDING_MIN_BYTES)
            return g_strdup_printf("memory use rose by %s in the last %s, and it is too early to "
                                   "call that a leak",
                                   FIGURE(growth->resident_bytes),
                                   DURATION(growth->to_ns - growth->from_ns));
    }
    return NULL;
}

// They may be a leak that has stopped, or one too slow for this trace to show.
static char *older_blocks(const struct report *report)
{
    const struct model *model = report->model;
    struct figure bytes = model->attachment.older_bytes;
    if (!model_is_attached(model))
        return NULL;
    if (!figure_is_observed(bytes))
        return g_strdup("what was in use before the attach is not known");
    if (report->ledger && !finding_is_worth_memory(bytes.value, (double)report->ledger->rss_bytes))
        return NULL;
    return g_strdup_printf("%s was in use before the attach, and who allocated it is not known",
                           FIGURE(bytes));
}

static void clear_doubt(void *doubt)
{
    g_free(((struct doubt *)doubt)->reason);
}

GArray *doubts_new(void)
{
    GArray *doubts = g_array_new(false, false, sizeof(struct doubt));
    g_array_set_clear_func(doubts, clear_doubt);
    return doubts;
}

GArray *doubts_list(const struct report *report)
{
    static const struct {
        const char *name;
        char *(*reason)(const struct report *report);
        const char *next_step;
    } KINDS[] = {
        {"not_traced", not_traced, "Start it under the shim."},
        {"unobserved_end", unobserved_end, WATCH},
        {"history_thinned", history_thinned,
         "Choose a wider or a later window. To keep a moment, `malltrace pack` the trace soon "
         "after it."},
        {"bypassed", bypassed, "The finding `bypassed` says how to see it."},
        {"unseen_allocations", unseen_allocations,
         "Compare RSS with the allocator's own statistics, or have the program call malloc."},
        {"older_blocks", older_blocks,
         "Stay attached while memory grows, or start it under the shim to see every block."},
        {"unexamined", unexamined, WATCH},
        {"no_residency", no_residency, WATCH},
        {"ranges_lost", ranges_lost, "`pmap -x PID`, while it runs, shows all mappings."},
        {"unseen_namespace", unseen_namespace, "Trace it on glibc 2.35 or later."},
        {"missed_peak", missed_peak, WATCH},
        {"stale_survey", stale_survey, WATCH},
        {"unexplained", unexplained,
         "`pmap -x PID`, while it runs, shows which mappings hold that."},
        {"still_rising", still_rising,
         "Look again after as much load again: a cache levels off, and a leak does not."},
    };
    GArray *doubts = doubts_new();
    for (size_t i = 0;
         i < G_N_ELEMENTS(KINDS) && (doubts->len == 0 || model_is_traced(report->model)); i++) {
        struct doubt doubt = {KINDS[i].name, KINDS[i].reason(report), KINDS[i].next_step};
        if (doubt.reason)
            g_array_append_val(doubts, doubt);
    }
    return doubts;
}
