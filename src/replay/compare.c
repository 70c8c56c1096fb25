#include "replay/compare.h"

#include "analysis/timeline.h"
#include "model/open.h"
#include "replay/candidates.h"
#include "replay/trial.h"
#include "words/arguments.h"

struct comparison {
    char **command;
    const struct compare_options *options;
    struct trial *trial;
    struct ranking *ranking;
    struct tally_run *runs; // by backend, then by round
    unsigned most_processes;
    bool outlived; // the largest process still ran when the command had ended
};

static double to_ns(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

static void measure(const struct trial_outcome *outcome, struct tally_run *run)
{
    const struct trace *trace = outcome->trace;
    g_autoptr(Model) model = model_of_trace(trace, NULL, NULL);
    struct timeline timeline;
    timeline_read(model, &(struct window){0, trace->duration_ns, false}, &timeline);
    tally_run_init(run, trace->duration_ns);
    for (const struct model_tick *tick = timeline.ticks; tick < timeline.ticks + timeline.count;
         tick++)
        if (tick->has_rss)
            curve_add(&run->curve, tick->time_ns, tick->rss_bytes);

    run->figures[RANKING_PEAK_RSS] = (double)timeline.peak_rss_bytes;
    run->figures[RANKING_FINAL_RSS] = (double)run->curve.latest_bytes;
    run->figures[RANKING_VSZ] = (double)timeline.peak_vsz_bytes;
    run->figures[RANKING_WALL] = (double)outcome->wall_ns;
    run->figures[RANKING_USER] = to_ns(outcome->usage.ru_utime);
    run->figures[RANKING_SYSTEM] = to_ns(outcome->usage.ru_stime);
    if (!trace->header.limits[WIRE_LIMIT_NO_USABLE_SIZE].times)
        tally_run_set_live(run, MAX(trace->header.peak_live_bytes, 0));
    trial_count_madvise(trace, run);
}

static bool run_once(struct comparison *comparison, unsigned backend, unsigned round,
                     GError **error)
{
    const struct compare_options *options = comparison->options;
    struct ranking *ranking = comparison->ranking;
    struct trial_program program = {
        .argv = comparison->command,
        .backend = options->backends->pdata[backend],
        .show_output = options->show_output,
        .input_fd = -1,
        .readings_fd = -1,
    };
    struct trial_outcome outcome = {0};
    bool ran = trial_start(comparison->trial, &program, error) &&
               trial_finish(comparison->trial, &outcome, error);
    if (ran && outcome.failure) {
        g_autofree char *failure = arguments_mask_echoed(outcome.failure, comparison->command);
        ranking->results[backend].failure =
            g_strdup_printf("in run %u the command %s", round + 1, failure);
    } else if (ran) {
        measure(&outcome, &comparison->runs[backend * options->rounds + round]);
        comparison->most_processes = MAX(comparison->most_processes, outcome.processes);
        comparison->outlived |= outcome.trace->state == TRACE_RUNNING;
        if (!ranking->process)
            ranking->process = g_strdup(outcome.trace->header.process.name);
    }
    trial_outcome_clear(&outcome);
    return ran;
}

static bool run_all(struct comparison *comparison, GError **error)
{
    const struct compare_options *options = comparison->options;
    unsigned backends = options->backends->len, runs = backends * options->rounds;
    for (unsigned run = 0; run < runs; run++) {
        unsigned round = run / backends, backend = (run + round) % backends;
        if (options->progress && options->progress->report)
            options->progress->report(options->progress->context, (double)run / runs);
        if (!comparison->ranking->results[backend].failure &&
            !run_once(comparison, backend, round, error))
            return false;
    }
    return true;
}

static void add_notes(const struct comparison *comparison)
{
    struct ranking *ranking = comparison->ranking;
    if (comparison->most_processes > 1)
        tally_note(ranking,
                   "The command ran %u processes. Times are those of all; the other figures are "
                   "those of the one with the highest RSS, %s.",
                   comparison->most_processes, ranking->process);
    if (comparison->outlived)
        tally_note(ranking, "That process still ran when the command ended, and was measured up to "
                            "then. Have the command stop it and wait for it.");
    g_auto(GStrv) environment = g_get_environ();
    for (char **entry = environment; *entry; entry++)
        if (candidates_is_setting(*entry))
            tally_note(ranking, "The environment has %s, which holds unless a row sets it.",
                       *entry);
    tally_note(ranking,
               "Every run is traced, which adds some nanoseconds to each allocation on all "
               "backends alike. The tracer's pages are not counted.");
}

static void conclude(const struct comparison *comparison)
{
    struct ranking *ranking = comparison->ranking;
    unsigned rounds = comparison->options->rounds;
    for (size_t i = 0; i < ranking->count; i++)
        if (!ranking->results[i].failure)
            tally_enter(&ranking->results[i], &comparison->runs[i * rounds], rounds);
    add_notes(comparison);
    tally_finish(ranking);
}

static char *join_words(char **command)
{
    GString *text = g_string_new(NULL);
    for (char **word = command; *word; word++) {
        g_autofree char *quoted = tally_shell_word(*word);
        g_string_append_printf(text, "%s%s", word == command ? "" : " ", quoted);
    }
    return g_string_free(text, FALSE);
}

struct ranking *compare_command(char **command, const struct compare_options *options,
                                GError **error)
{
    struct trial *trial = trial_new(error);
    if (!trial)
        return NULL;
    g_auto(GStrv) shown = arguments_shown(command);
    g_autofree char *subject = join_words(shown);
    struct tally_run *runs =
        g_new0(struct tally_run, (size_t)options->backends->len * options->rounds);
    struct ranking *ranking = tally_begin(RANKING_MEASURED, subject, options->backends);
    ranking->results[0].is_baseline = true;
    for (size_t i = 0; i < ranking->count; i++) {
        g_autofree char *variables = ranking->results[i].variables;
        ranking->results[i].variables = arguments_mask_text(variables);
    }

    struct comparison comparison = {
        .command = command, .options = options, .trial = trial, .ranking = ranking, .runs = runs};
    bool ran = run_all(&comparison, error);
    trial_free(trial);
    if (ran)
        conclude(&comparison);
    else
        g_clear_pointer(&ranking, ranking_free);
    g_free(runs);
    return ranking;
}
