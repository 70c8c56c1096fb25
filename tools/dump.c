#include "cli.h"
#include "verbs.h"

#include "collect/locate.h"
#include "output/dump/dump.h"

static gboolean as_json;

static const GOptionEntry OPTIONS[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print one JSON object a line", NULL},
    {0},
};

static const struct cli_syntax SYNTAX = {
    .arguments = "[TRACE|PID]",
    .summary =
        "Prints everything in a trace, decoded, one record a line. Default: the newest trace.",
    .examples = "  malltrace dump | grep '^event .* call=madvise'\n"
                "  malltrace dump --json mariadbd.4242.mtrace | jq 'select(.record == \"tick\")'",
    .options = OPTIONS,
    .most = 1,
};

int verb_dump(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = locate_trace(argv[0], &error);
    g_autoptr(Trace) trace = path ? trace_open(path, &error) : NULL;
    if (!trace || !dump_write(stdout, trace, as_json, &error))
        return cli_error(error);
    cli_next("report", path);
    return CLI_OK;
}
