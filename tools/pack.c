#include "cli.h"
#include "target.h"
#include "verbs.h"

#include "collect/pack.h"
#include "words/units.h"

#include <signal.h>

static char *output;
static gboolean no_events;

static const GOptionEntry OPTIONS[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Write this file (default: NAME.PID.packed.mtrace, here)", "FILE"},
    {"no-events", 0, 0, G_OPTION_ARG_NONE, &no_events,
     "Leave out a full trace's events, which only replay needs", NULL},
    TARGET_TYPES_OPTION,
    CLI_NO_ARGUMENTS,
    {0},
};

static const struct cli_syntax SYNTAX = {
    .arguments = "[TRACE|PID]",
    .summary = "Makes one small compressed file of a trace, with its symbols resolved. Every verb\n"
               "reads it on another machine, without the binaries. Default: the newest trace.\n"
               "Of a process that is not traced, it keeps what a report would show now.",
    .examples = "  malltrace pack $(pidof mariadbd) -o ticket-1234.mtrace",
    .options = OPTIONS,
    .most = 1,
};

int verb_pack(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    (void)signal(SIGXFSZ, SIG_IGN);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = locate_trace(argv[0], &error);
    struct pack_options options = {.output = output, .without_events = no_events};
    g_autoptr(PackOutcome) packed = path ? pack_trace(path, options, &error) : NULL;
    if (g_error_matches(error, TRACE_ERROR, TRACE_ERROR_UNTRACED)) {
        g_clear_error(&error);
        path = g_strconcat("process ", argv[0], NULL);
        g_autoptr(Model) model = target_open(argv[0], &error);
        packed = model ? model_pack(model, options, &error) : NULL;
    }
    if (!packed)
        return cli_error(error);
    for (size_t i = 0; i < packed->remarks->len; i++)
        cli_note("%s", (char *)packed->remarks->pdata[i]);
    cli_note("packed %s into %s (%s)", path, packed->path, BYTES(packed->bytes));
    cli_next("report", packed->path);
    return CLI_OK;
}
