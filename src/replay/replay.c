#include "replay/replay.h"

#include "analysis/timeline.h"
#include "model/open.h"
#include "replay/candidates.h"
#include "replay/predict.h"
#include "replay/sampled/expand.h"
#include "replay/sampled/lives.h"
#include "replay/script.h"
#include "words/units.h"

#include <math.h>

// Where the recorded backend's own replay is this close, the others have been within twice that.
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

static bool can_be_replayed(const struct trace *trace, GError **error)
{
    const struct wire_header *header = &trace->header;
    if (header->limits[WIRE_LIMIT_BYPASSED].times)
        return trace_fail(error, TRACE_ERROR_REFUSED,
                          "%s has nothing to replay: the program has its own malloc", trace->path);
    if (trace->event_chunks)
        return true;
    if (header->attachment.age_ns)
        return trace_fail(error, TRACE_ERROR_REFUSED,
                          "%s began at an attach, and a replay needs to know how the whole heap "
                          "was made: start the program under the shim",
                          trace->path);
    if (!(header->features & WIRE_FEATURE_HISTORY))
        return trace_fail(error, TRACE_ERROR_REFUSED,
                          "%s has no history to replay, since an earlier release recorded it: "
                          "restart the program with this release's libmalltrace.so, or record it "
                          "with 'malltrace run --full -- COMMAND'",
                          trace->path);
    return header->samples_taken || trace->samples.count || header->sample_bytes ||
           trace_fail(error, TRACE_ERROR_REFUSED,
                      "%s has no samples to replay, since sampling is off: record it without "
                      "MALLTRACE_SAMPLE=0, or with 'malltrace run --full -- COMMAND'",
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

// The recorded figures that the replay is held against. Returns the time of the run's end.
static uint64_t describe_recording(struct ranking *ranking, const struct predictor *predictor)
{
    const struct trace *trace = predictor->trace;
    const struct plan *plan = predictor->plan;
    g_autoptr(Model) model = model_of_trace(trace, NULL, NULL);
    struct timeline timeline;
    timeline_read(model, &(struct window){0, plan->end_ns, plan->end_ns < trace->duration_ns},
                  &timeline);
    ranking->process = g_strdup(trace->header.process.name);
    ranking->needed_bytes = predictor->room->needed_bytes;
    ranking->recorded.is_sampled = plan->lives;
    ranking->recorded.events = plan->calls;
    ranking->recorded.threads = plan->threads;
    ranking->recorded.duration_ns = plan->end_ns;
    ranking->recorded.peak_rss_bytes = timeline.peak_rss_bytes;
    ranking->recorded.rest_bytes = predictor->rest->at_peak_bytes;
    if (!timeline.end || !timeline.end->has_rss)
        return plan->end_ns;
    ranking->recorded.end_rss_bytes = timeline.end->rss_bytes;
    return timeline.end->time_ns;
}

// Sets the error, and returns why it is too large, or NULL.
static char *check_figure(const struct ranking_result *baseline, enum ranking_figure_id id,
                          uint64_t recorded_bytes, const char *verb, double *error)
{
    double bytes = baseline->figures[id].median, miss_bytes = bytes - (double)recorded_bytes;
    if (!recorded_bytes)
        return g_strdup("the trace has no RSS to check it against");
    *error = miss_bytes / (double)recorded_bytes;
    if (fabs(*error) <= TRUSTED_ERROR || fabs(miss_bytes) <= TRIFLING_BYTES)
        return NULL;
    return g_strdup_printf("replayed on %s, it %s at %s, and the recorded run at %s",
                           baseline->backend, verb, BYTES(bytes), BYTES(recorded_bytes));
}

static char *check_baseline(struct ranking *ranking)
{
    const struct ranking_result *baseline = ranking_baseline(ranking);
    if (baseline->failure)
        return g_strdup("it could not be checked, since the recorded backend was not replayed");
    g_autofree char *at_peak =
        check_figure(baseline, RANKING_PEAK_RSS, ranking->recorded.peak_rss_bytes, "peaks",
                     &ranking->recorded.error);
    g_autofree char *at_end =
        check_figure(baseline, RANKING_END_RSS, ranking->recorded.end_rss_bytes, "ends",
                     &ranking->recorded.end_error);
    return g_strdup(at_peak ? at_peak : at_end);
}

static void note_sampling(struct ranking *ranking, const struct predictor *predictor)
{
    const struct trace *trace = predictor->trace;
    const struct lives *lives = predictor->plan->lives;
    uint64_t horizon_ns = MIN(trace->header.history_horizon_ns, trace->duration_ns);
    tally_note(ranking,
               "The blocks are copies of %s samples, so differences of under 15%% do not rank, and "
               "the madvise figures are those of the replay alone.",
               COUNT(lives->count));
    if (horizon_ns)
        tally_note(ranking,
                   "The history holds the last %s of the run, and of the time before that what was "
                   "alive at its peaks.",
                   DURATION(trace->duration_ns - horizon_ns));
    if (lives->is_shed)
        tally_note(ranking, "The smallest and briefest blocks were left out, to save time.");
    if (ranking->distrust)
        tally_note(ranking, "Samples miss the rare small blocks that pin a heap. A trace from "
                            "'malltrace run --full' has them.");
}

static void note_gaps(struct ranking *ranking, const struct predictor *predictor)
{
    const struct plan *plan = predictor->plan;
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

static struct ranking *rank(struct predictor *predictor, const GPtrArray *backends,
                            struct stage *stage, GError **error)
{
    struct ranking *ranking = tally_begin(RANKING_PREDICTED, predictor->trace->path, backends);
    predictor->end_ns = describe_recording(ranking, predictor);
    if (predictor_open(predictor, error) &&
        predict_all(ranking, predictor, backends, stage, error)) {
        ranking->distrust = check_baseline(ranking);
        if (predictor->plan->lives)
            note_sampling(ranking, predictor);
        note_gaps(ranking, predictor);
        note_limits(ranking);
        tally_finish(ranking);
    } else {
        g_clear_pointer(&ranking, ranking_free);
    }
    predictor_close(predictor);
    return ranking;
}

// The walk over a full trace takes memory too, so the room is looked at before it.
static bool make_plan(struct plan *plan, struct room *room, const struct predictor *predictor,
                      const struct replay_options *options, struct stage *stage, GError **error)
{
    const struct trace *trace = predictor->trace;
    if (!trace->event_chunks)
        expand_plan(plan, trace);
    if (!room_find(room, trace, predictor->rest, plan, error))
        return false;
    options->announce(room->needed_bytes, room->limit_bytes);
    if (trace->event_chunks)
        plan_make(plan, trace, &stage->progress);
    return plan->events || !plan->damage ||
           trace_fail(error, TRACE_ERROR_DAMAGED, "%s", plan->damage);
}

struct ranking *replay_trace(const struct trace *trace, const struct replay_options *options,
                             GError **error)
{
    if (!can_be_replayed(trace, error))
        return NULL;
    struct stage stage = {{report_stage, &stage}, options->progress, 0, options->backends->len + 2};
    struct plan plan = {0};
    struct rest rest;
    struct room room;
    rest_read(&rest, trace);
    struct predictor predictor = {.trace = trace,
                                  .plan = &plan,
                                  .rest = &rest,
                                  .room = &room,
                                  .real_time = options->real_time};
    struct ranking *ranking = make_plan(&plan, &room, &predictor, options, &stage, error)
                                  ? rank(&predictor, options->backends, &stage, error)
                                  : NULL;
    rest_clear(&rest);
    plan_clear(&plan);
    return ranking;
}
