#include "replay/compare.h"

#include "cli.h"
#include "output/text/terminal.h"
#include "progress_bar.h"
#include "ranking_flags.h"
#include "replay/tally.h"
#include "verbs.h"

enum { DEFAULT_RUNS = 3, MOST_RUNS = 1000 };

static void suggest_run(const struct ranking *ranking)
{
    const struct ranking_result *choice = ranking->choice ? ranking->choice : ranking->results;
    g_autofree char *backend = tally_shell_word(choice->backend);
    g_autofree char *next = g_strdup_printf("run --backend %s -- %s", backend, ranking->subject);
    g_autofree char *escaped = terminal_escape(next);
    cli_next(escaped, NULL);
}

static int compare(struct ranking_flags *flags, char **command, unsigned runs, bool show_output)
{
    struct progress_bar bar;
    progress_bar_init(&bar, command[0]);
    bar.due_us = 0; // the first run may be long, and nothing is drawn during one
    struct compare_options options = {flags->backends, runs, show_output,
                                      show_output ? NULL : &bar.progress};
    g_autoptr(GError) error = NULL;
    struct ranking *ranking = compare_command(command, &options, &error);
    progress_bar_erase(&bar);
    if (!ranking)
        return cli_error(error);
    int status = ranking_flags_print(flags, ranking);
    suggest_run(ranking);
    ranking_free(ranking);
    return status;
}

int verb_compare(int argc, char **argv)
{
    struct ranking_flags flags = {0};
    int runs = DEFAULT_RUNS;
    gboolean show_output = FALSE;
    const GOptionEntry options[] = {
        RANKING_OPTIONS(flags),
        {"runs", 'n', 0, G_OPTION_ARG_INT, &runs, "Runs on each backend (default: 3)", "N"},
        {"show-output", 0, 0, G_OPTION_ARG_NONE, &show_output,
         "Pass what the command prints on to the standard error", NULL},
        CLI_NO_ARGUMENTS,
        {0},
    };
    const struct cli_syntax syntax = {
        .arguments = "-- COMMAND...",
        .summary =
            "Runs a command on several allocators, in turn and repeatedly, and ranks them by\n"
            "measured peak RSS. Without --backend, it tries the installed allocators.",
        .examples = "  malltrace compare -- ./load-test\n"
                    "  malltrace compare -b glibc -b glibc:MALLOC_ARENA_MAX=1 -b jemalloc -n 5 -- "
                    "./load-test\n",
        .options = options,
        .least = 1,
        .most = -1,
        .takes_command = true,
    };
    cli_parse(&syntax, &argc, &argv);

    int status = runs < 1 || runs > MOST_RUNS
                     ? cli_usage_error("--runs takes a number from 1 to %d", MOST_RUNS)
                     : ranking_flags_check(&flags, false);
    if (status == CLI_OK)
        status = compare(&flags, argv, runs, show_output);
    ranking_flags_clear(&flags);
    return status;
}
