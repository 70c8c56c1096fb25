#include "replay/replay.h"

#include "cli.h"
#include "model/open.h"
#include "output/text/terminal.h"
#include "progress_bar.h"
#include "ranking_flags.h"
#include "replay/tally.h"
#include "verbs.h"
#include "words/units.h"

static void suggest_comparison(const struct ranking *ranking, const char *path)
{
    const struct ranking_result *baseline = ranking_baseline(ranking), *choice = ranking->choice;
    if (!choice || choice == baseline || baseline->failure) {
        cli_next("report", path);
        return;
    }
    g_autofree char *before = tally_shell_word(baseline->backend);
    g_autofree char *after = tally_shell_word(choice->backend);
    g_autofree char *next =
        g_strdup_printf("compare --backend %s --backend %s -- COMMAND", before, after);
    g_autofree char *escaped = terminal_escape(next);
    cli_next(escaped, NULL);
}

static void announce(uint64_t needed_bytes, uint64_t limit_bytes)
{
    cli_note("this will take about %s of memory; a backend that needs more than %s is stopped",
             BYTES(needed_bytes), BYTES(limit_bytes));
}

static int replay(struct ranking_flags *flags, const char *operand, bool real_time)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Trace) trace = model_open_trace(operand, &error);
    if (!trace)
        return cli_error(error);
    if (trace->look)
        return cli_fail("%s is of a process that was not traced, so it has no history to replay",
                        trace->path);

    struct progress_bar bar;
    progress_bar_init(&bar, "replaying");
    struct replay_options options = {flags->backends, real_time, &bar.progress, announce};
    struct ranking *ranking = replay_trace(trace, &options, &error);
    progress_bar_erase(&bar);
    if (!ranking)
        return cli_error(error);
    int status = ranking_flags_print(flags, ranking);
    suggest_comparison(ranking, trace->path);
    ranking_free(ranking);
    return status;
}

int verb_replay(int argc, char **argv)
{
    struct ranking_flags flags = {0};
    gboolean real_time = FALSE;
    const GOptionEntry options[] = {
        RANKING_OPTIONS(flags),
        {"real-time", 0, 0, G_OPTION_ARG_NONE, &real_time,
         "Wait through the recorded pauses, instead of setting the allocator's clock", NULL},
        {0},
    };
    const struct cli_syntax syntax = {
        .arguments = "[TRACE|PID]",
        .summary =
            "Predicts the RSS that a traced program would have on other allocators and settings,\n"
            "from any trace, of a running process too; the default is the newest.\n"
            "Without --backend, it tries the installed allocators and their usual cures.",
        .examples =
            "  malltrace replay $(pidof mariadbd)\n"
            "  malltrace replay -b glibc:MALLOC_ARENA_MAX=2 \\\n"
            "      -b jemalloc:MALLOC_CONF=dirty_decay_ms:0,narenas:1 db_bench.4242.mtrace\n",
        .options = options,
        .most = 1,
    };
    cli_parse(&syntax, &argc, &argv);

    int status = ranking_flags_check(&flags, true);
    if (status == CLI_OK)
        status = replay(&flags, argv[0], real_time);
    ranking_flags_clear(&flags);
    return status;
}
