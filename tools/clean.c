#include "cli.h"
#include "verbs.h"

#include "collect/clean.h"
#include "collect/directories.h"
#include "output/text/terminal.h"
#include "words/units.h"

static gboolean all, dry_run;

static const GOptionEntry OPTIONS[] = {
    {"all", 'a', 0, G_OPTION_ARG_NONE, &all,
     "Also those of killed processes, and files that 'pack' made", NULL},
    {"dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run, "Only print what would be removed", NULL},
    {0},
};

static const struct cli_syntax SYNTAX = {
    .arguments = "[DIRECTORY...]",
    .summary =
        "Removes the traces of ended processes, but for the newest and the largest killed ones.\n"
        "Default: in MALLTRACE_DIR, or else in /dev/shm, $TMPDIR and /tmp.",
    .examples = "  malltrace clean\n  malltrace clean --all --dry-run .",
    .options = OPTIONS,
    .most = -1,
};

static void tell_outcome(const struct clean_outcome *outcome)
{
    size_t removed = outcome->removed->len;
    for (size_t i = 0; i < removed && dry_run; i++)
        terminal_line(stdout, STYLE_PLAIN, "%s", (char *)outcome->removed->pdata[i]);
    for (size_t i = 0; i < outcome->failures->len; i++)
        cli_error(outcome->failures->pdata[i]);
    cli_note("%s %s trace%s, %s", dry_run ? "would remove" : "removed", COUNT(removed),
             PLURAL(removed), BYTES(outcome->removed_bytes));
    if (outcome->running)
        cli_note("kept %s still in use", COUNT(outcome->running));
    if (outcome->killed)
        cli_note("kept %s of killed processes or unfinished runs: --all removes those",
                 COUNT(outcome->killed));
    if (outcome->packed)
        cli_note("kept %s that 'pack' made: --all removes those", COUNT(outcome->packed));
    cli_next("list", NULL);
}

int verb_clean(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    g_autoptr(GError) error = NULL;
    if (!locate_check_directories(argv, &error))
        return cli_error(error);
    g_auto(GStrv) directories = argc ? g_strdupv(argv) : locate_default_directories(false);
    struct clean_outcome outcome =
        clean_directories(directories, (struct clean_options){all, dry_run});
    tell_outcome(&outcome);
    int status = outcome.failures->len ? CLI_FAILED : CLI_OK;
    clean_outcome_clear(&outcome);
    return status;
}
