#include "replay/predict.h"

#include "collect/launch.h"
#include "replay/sampled/expand.h"
#include "replay/schedule.h"
#include "replay/scratch.h"
#include "replay/script.h"
#include "wire/less.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20 };

// Returns the stream that the script goes to.
static FILE *start_worker(const struct predictor *predictor, const struct plan *plan,
                          const struct backend_spec *backend, int readings_fd, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        trace_fail_errno(error, "cannot make a pipe");
        return NULL;
    }
    fcntl(ends[1], F_SETPIPE_SZ, PIPE_BYTES);
    g_autofree char *handles = g_strdup_printf("%" PRIu64, plan->handles);
    g_autofree char *limit = g_strdup_printf("%" PRIu64, predictor->room->limit_bytes);
    bool real_time = predictor->real_time || backend->allocator == WIRE_OTHER_ALLOCATOR;
    struct trial_program program = {
        .argv =
            (char *[]){predictor->worker, handles, limit, real_time ? "real" : "recorded", NULL},
        .backend = backend,
        .is_worker = true,
        .without_huge_pages = predictor->trace->header.process.huge_pages == WIRE_THP_NEVER,
        .input_fd = ends[0],
        .readings_fd = readings_fd,
    };
    bool started = trial_start(predictor->trial, &program, error);
    close(ends[0]);
    if (!started) {
        close(ends[1]);
        return NULL;
    }
    static char buffer[PIPE_BYTES / 4];
    FILE *script = fdopen(ends[1], "w");
    if (!script) // of a pipe, so this is a failed allocation
        g_error("fdopen: %s", g_strerror(errno));
    (void)setvbuf(script, buffer, _IOFBF, sizeof buffer);
    return script;
}

static bool feed_worker(const struct predictor *predictor, const struct plan *plan, FILE *script,
                        const struct progress *progress, struct trial_outcome *outcome,
                        GError **error)
{
    struct room_watch *watch = room_watch_start(predictor->room, trial_child(predictor->trial));
    if (plan->lives)
        expand_write(plan, predictor->end_ns, script, progress);
    bool written = plan->lives || schedule_write(predictor->trace, plan, script, progress, error);
    (void)fclose(script);
    bool was_ended = room_watch_finish(watch);
    bool finished = trial_finish(predictor->trial, outcome, written ? error : NULL);
    if (was_ended) {
        g_free(outcome->failure);
        outcome->failure = g_strdup("was stopped, since this machine was running out of memory");
    }
    return finished && written;
}

// Returns the worker's readings, from their start.
static FILE *run_worker(const struct predictor *predictor, const struct plan *plan,
                        const struct backend_spec *backend, const struct progress *progress,
                        struct trial_outcome *outcome, GError **error)
{
    int readings_fd = scratch_open_file(error);
    if (readings_fd < 0)
        return NULL;
    FILE *script = start_worker(predictor, plan, backend, readings_fd, error);
    if (script && feed_worker(predictor, plan, script, progress, outcome, error)) {
        lseek(readings_fd, 0, SEEK_SET);
        return fdopen(readings_fd, "r");
    }
    close(readings_fd);
    return NULL;
}

static bool weigh_worker(struct predictor *predictor, GError **error)
{
    g_autoptr(BackendSpec) glibc = backend_spec_parse("glibc", NULL);
    struct trial_outcome outcome = {0};
    struct script_reading reading = {0};
    FILE *readings = run_worker(predictor, &(struct plan){0}, glibc, NULL, &outcome, error);
    bool works = readings && !outcome.failure && fread(&reading, sizeof reading, 1, readings);
    if (readings && !works)
        trace_fail(error, TRACE_ERROR_REFUSED, "the replay worker %s does not work: %s",
                   predictor->worker, outcome.failure ? outcome.failure : "it took no reading");
    if (readings)
        (void)fclose(readings);
    if (works)
        predictor->huge_pages = outcome.trace->header.process.huge_pages;
    trial_outcome_clear(&outcome);
    predictor->worker_bytes = reading.bytes;
    return works;
}

bool predictor_open(struct predictor *predictor, GError **error)
{
    predictor->worker = launch_find_companion(MALLTRACE_WORKER_AS_BUILT, NULL);
    if (!predictor->worker)
        predictor->worker = launch_find_companion(MALLTRACE_WORKER_AS_INSTALLED, error);
    predictor->trial = predictor->worker ? trial_new(error) : NULL;
    return predictor->trial && weigh_worker(predictor, error);
}

void predictor_close(struct predictor *predictor)
{
    g_clear_pointer(&predictor->trial, trial_free);
    g_clear_pointer(&predictor->worker, g_free);
}

static void enter_rss(const struct predictor *predictor, struct tally_run *run, uint64_t time_ns,
                      uint64_t bytes)
{
    curve_add(&run->curve, time_ns, bytes);
    run->figures[RANKING_PEAK_RSS] = MAX(run->figures[RANKING_PEAK_RSS], (double)bytes);
    run->figures[RANKING_FINAL_RSS] = (double)bytes;
    if (time_ns <= predictor->end_ns)
        run->figures[RANKING_END_RSS] = (double)bytes;
}

static uint64_t heap_bytes(const struct predictor *predictor, uint64_t worker_total_bytes)
{
    return wire_less(worker_total_bytes, predictor->worker_bytes) +
           predictor->plan->inherited_bytes;
}

// The rest also moves while the heap stands still, so the sum is taken at the points of both.
static void add_up(const struct predictor *predictor, FILE *readings, struct tally_run *run)
{
    const struct rest *rest = predictor->rest;
    const struct rest_point *points = (const void *)rest->points->data;
    size_t next = 0;
    uint64_t heap = 0;
    run->figures[RANKING_PEAK_RSS] = 0;
    for (struct script_reading reading; fread(&reading, sizeof reading, 1, readings);) {
        for (; next < rest->points->len && points[next].time_ns <= reading.time_ns; next++)
            enter_rss(predictor, run, points[next].time_ns, heap + points[next].bytes);
        uint64_t rest_bytes = rest_before(rest, next);
        heap = heap_bytes(predictor, reading.bytes);
        enter_rss(predictor, run, reading.time_ns,
                  heap_bytes(predictor, reading.peak_bytes) + rest_bytes);
        enter_rss(predictor, run, reading.time_ns, heap + rest_bytes);
    }
}

bool predict(const struct predictor *predictor, const struct backend_spec *backend,
             const struct progress *progress, struct ranking_result *result, GError **error)
{
    const struct plan *plan = predictor->plan;
    struct trial_outcome outcome = {0};
    FILE *readings = run_worker(predictor, plan, backend, progress, &outcome, error);
    bool ran = readings != NULL;
    if (ran && outcome.failure) {
        result->failure = g_strconcat("the worker ", outcome.failure, NULL);
    } else if (ran) {
        struct tally_run run;
        tally_run_init(&run, plan->end_ns);
        add_up(predictor, readings, &run);
        tally_run_set_live(&run, plan->peak_live_bytes);
        trial_count_madvise(outcome.trace, &run);
        tally_enter(result, &run, 1);
        if (outcome.last_words)
            result->remark = g_strconcat("the allocator said: ", outcome.last_words, NULL);
    }
    if (ran)
        (void)fclose(readings);
    trial_outcome_clear(&outcome);
    return ran;
}
