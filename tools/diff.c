// malltrace diff: what changed between two traces.
#include "cli.h"
#include "target.h"
#include "verbs.h"

#include "output/json/diff.h"
#include "output/text/diff.h"

static gboolean as_json;

static const GOptionEntry options[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON, with sizes in bytes", NULL},
    TARGET_TYPES_OPTION,
    {0},
};

static const struct cli_syntax syntax = {
    .arguments = "A B",
    .summary =
        "Shows what changed from A to B: the findings, the ledger of RSS, who uses the memory,\n"
        "and the settings. Each is a trace or a pid, traced or not.",
    .examples = "  malltrace diff before.mtrace $(pidof mariadbd)",
    .options = options,
    .least = 2,
    .most = 2,
};

static bool write_diff(FILE *out, void *diff, GError **error)
{
    (void)error;
    if (as_json)
        json_write(out, json_diff(diff));
    else
        text_diff(out, diff);
    return true;
}

int verb_diff(int argc, char **argv)
{
    cli_parse(&syntax, &argc, &argv);
    g_autoptr(GError) error = NULL;
    g_autoptr(Model) first = target_open(argv[0], &error);
    g_autoptr(Model) second = first ? target_open(argv[1], &error) : NULL;
    if (!second)
        return cli_error(error);

    struct report *before = report_new(first, NULL, NULL, NULL),
                  *after = report_new(second, NULL, NULL, NULL);
    struct diff *diff = diff_new(before, after);
    bool written = cli_write_output(NULL, write_diff, diff, &error);
    if (written && !as_json)
        cli_next("report", second->path ? second->path : argv[1]);
    diff_free(diff);
    report_free(before);
    report_free(after);
    return written ? CLI_OK : cli_error(error);
}
