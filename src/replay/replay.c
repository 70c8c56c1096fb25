#include "replay/replay.h"

#include "replay/candidates.h"
#include "replay/predict.h"
#include "replay/script.h"
#include "words/units.h"

#include <math.h>

static const double TRUSTED_ERROR = 0.10, TRIFLING_BYTES = 2 << 20;

// One of several equal stages of a longer work.
struct stage {
    struct progress progress;
    const struct progress *whole;
    unsigned number, count;
};

static void report_stage(void *context, double fraction)
{
    const struct stage *stage = context;
    if (stage->whole && stage->whole->report)
        stage->whole->report(stage->whole->context,
                             MIN((stage->number + fraction) / stage->count, 0.99));
}

static bool has_events(const struct trace *trace, GError **error)
{
    if (!(trace->header.features & WIRE_FEATURE_FULL))
        return trace_fail(error, TRACE_ERROR_REFUSED,
                          "%s holds only samples, and a replay needs every allocation: record a "
                          "full trace with 'malltrace run --full -- COMMAND'",
                          trace->path);
    if (trace->header.limits[WIRE_LIMIT_BYPASSED].times)
        return trace_fail(error, TRACE_ERROR_REFUSED,
                          "%s has nothing to replay: the program has its own malloc", trace->path);
    return trace->event_chunks ||
           trace_fail(error, TRACE_ERROR_REFUSED,
                      "%s holds no events: 'malltrace run --full' writes them to the trace in its "
                      "--dir, and without it they are dropped",
                      trace->path);
}

// Returns the recorded backend if it has to be run besides those asked for.
static struct backend_spec *choose_baseline(struct ranking *ranking, const struct trace *trace,
                                            const GPtrArray *asked)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BackendSpec) recorded = candidates_recorded(trace, asked, &error);
    for (unsigned i = 0; recorded && i < asked->len; i++) {
        if (candidates_are_same(recorded, asked->pdata[i])) {
            ranking->results[i].is_baseline = true;
            return NULL;
        }
    }
    struct ranking_result *added = &ranking->results[ranking->count++];
    added->is_baseline = true;
    if (recorded) {
        tally_name(added, recorded);
    } else {
        added->backend = g_strdup(trace->header.backend.path);
        added->variables = g_strdup("");
        added->failure = g_strdup(error->message);
    }
    return g_steal_pointer(&recorded);
}

static void describe_recording(struct ranking *ranking, const struct predictor *predictor)
{
    const struct trace *trace = predictor->trace;
    const struct plan *plan = predictor->plan;
    ranking->process = g_strdup(trace->header.process.name);
    ranking->recorded.events = plan->calls;
    ranking->recorded.threads = plan->threads;
    ranking->recorded.duration_ns = plan->end_ns;
    ranking->recorded.peak_rss_bytes = trial_peak_rss_bytes(trace, plan->end_ns);
    ranking->recorded.rest_bytes = predictor->rest->at_peak_bytes;

    const struct ranking_result *baseline = ranking_baseline(ranking);
    double recorded_bytes = (double)ranking->recorded.peak_rss_bytes;
    if (!baseline->failure && recorded_bytes > 0)
        ranking->recorded.error = baseline->figures[RANKING_PEAK_RSS].median / recorded_bytes - 1;
}

static void note_gaps(struct ranking *ranking, const struct predictor *predictor)
{
    const struct plan *plan = predictor->plan;
    double miss = fabs(ranking->recorded.error);
    if (miss > TRUSTED_ERROR && miss * (double)ranking->recorded.peak_rss_bytes > TRIFLING_BYTES)
        tally_note(ranking,
                   "The replay misses the recorded run by %s, so trust the other rows no further.",
                   PERCENT(miss, 1));
    if (!plan->is_whole)
        tally_note(ranking, "Only the first %s of %s are replayed: %s.", DURATION(plan->end_ns),
                   DURATION(MAX(predictor->trace->duration_ns, plan->end_ns)),
                   plan->damage ? plan->damage : "events were lost after that");
    if (plan->inherited_bytes)
        tally_note(ranking,
                   "This is a fork child. The %s that it inherited are added as they were.",
                   BYTES(plan->inherited_bytes));
    if (!predictor->rest->is_whole)
        tally_note(ranking, "The trace has no survey, so the predictions leave out the program's "
                            "own mappings, thread stacks and static data.");
    if (plan->unseen_bytes > plan->peak_live_bytes / 20)
        tally_note(
            ranking,
            "It was not observed how much of %s in large blocks was ever touched. The replay "
            "touches all of it.",
            BYTES(plan->unseen_bytes));
    if ((predictor->huge_pages == WIRE_THP_ALWAYS) !=
        (predictor->trace->header.process.huge_pages == WIRE_THP_ALWAYS))
        tally_note(ranking, "Transparent huge pages are 'always' on only one of this machine and "
                            "the recording one, and they can raise RSS a lot.");
    if (plan->longest_pause_ns > SCRIPT_LONGEST_PAUSE_S * (uint64_t)1000000000)
        tally_note(ranking, "Where the replay waits in real time, it cuts pauses to %d s.",
                   SCRIPT_LONGEST_PAUSE_S);
}

static void note_limits(struct ranking *ranking)
{
    tally_note(ranking,
               "A replay cannot predict speed or lock contention, since one thread runs at a time; "
               "nor loads that the trace does not hold; nor how the program reacts to its "
               "allocator, as a cache does that charges by usable size.");
    tally_note(ranking,
               "It uses this machine's libraries, and its %u processors, by which allocators size "
               "their arenas. Calls to mallopt and mallctl are not replayed.",
               g_get_num_processors());
}

static bool predict_all(struct ranking *ranking, const struct predictor *predictor,
                        const GPtrArray *asked, struct stage *stage, GError **error)
{
    g_autoptr(BackendSpec) added = choose_baseline(ranking, predictor->trace, asked);
    stage->count = 1 + asked->len + (added != NULL);
    for (unsigned i = 0; i < asked->len + (added != NULL); i++) {
        stage->number++;
        if (!predict(predictor, i < asked->len ? asked->pdata[i] : added, &stage->progress,
                     &ranking->results[i], error))
            return false;
    }
    return true;
}

struct ranking *replay_trace(const struct trace *trace, const struct replay_options *options,
                             GError **error)
{
    if (!has_events(trace, error))
        return NULL;
    struct stage stage = {{report_stage, &stage}, options->progress, 0, options->backends->len + 2};
    struct plan plan;
    struct rest rest;
    plan_make(&plan, trace, &stage.progress);
    rest_read(&rest, trace);

    struct predictor predictor = {
        .trace = trace, .plan = &plan, .rest = &rest, .real_time = options->real_time};
    struct ranking *ranking = tally_begin(RANKING_PREDICTED, trace->path, options->backends);
    if (!plan.events && plan.damage)
        trace_fail(error, TRACE_ERROR_DAMAGED, "%s", plan.damage);
    if ((plan.events || !plan.damage) && predictor_open(&predictor, error) &&
        predict_all(ranking, &predictor, options->backends, &stage, error)) {
        describe_recording(ranking, &predictor);
        note_gaps(ranking, &predictor);
        note_limits(ranking);
        tally_finish(ranking);
    } else {
        g_clear_pointer(&ranking, ranking_free);
    }
    predictor_close(&predictor);
    rest_clear(&rest);
    plan_clear(&plan);
    return ranking;
}
