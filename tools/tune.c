#include "cli.h"
#include "target.h"
#include "verbs.h"

#include "collect/control.h"
#include "wire/quantity.h"
#include "words/units.h"

enum { DEFAULT_SAMPLE_BYTES = 512 * 1024 };

static char *sample;

static const GOptionEntry OPTIONS[] = {
    {"sample", 0, 0, G_OPTION_ARG_FILENAME, &sample,
     "Mean bytes between samples; 1: every block; 0: none; auto: the default", "SIZE"},
    {0},
};

static const struct cli_syntax SYNTAX = {
    .arguments = "PID --sample SIZE",
    .summary = "Changes a running process's sampling interval, through its trace file.\n"
               "0 stops the samples and the page census, and leaves the exact counters.",
    .examples = "  malltrace tune $(pidof mariadbd) --sample 4M",
    .options = OPTIONS,
    .least = 1,
    .most = 1,
};

static char *describe(uint64_t bytes, bool fixed)
{
    if (bytes <= 1)
        return g_strdup(bytes ? "every block" : "off");
    return g_strdup_printf("every %s%s", BYTES(bytes), fixed ? "" : " (auto)");
}

int verb_tune(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    uint64_t bytes = DEFAULT_SAMPLE_BYTES;
    if (!sample)
        return cli_usage_error("--sample is missing: say which interval to use");
    bool fixed = g_ascii_strcasecmp(sample, "auto") != 0;
    if (fixed && !wire_parse_bytes(sample, &bytes))
        return cli_usage_error("--sample '%s' is not a size such as 512K or 1M", sample);

    g_autoptr(GError) error = NULL;
    g_autoptr(TraceFile) file = target_open_running(argv[0], TRACE_WRITE, &error);
    if (!file || !control_set_sampling(file, bytes, fixed, &error))
        return cli_error(error);
    const struct wire_control *before = &file->header.control;
    g_autofree char *was = describe(before->sample_bytes, before->sample_is_fixed);
    g_autofree char *now = describe(bytes, fixed);
    cli_note("sampling in %s was %s, and is now %s", file->header.process.name, was, now);
    if (bytes && file->header.limits[WIRE_LIMIT_NO_CENSUS].times)
        cli_note("the page census stays off until the process is restarted");
    cli_next("report", argv[0]);
    return CLI_OK;
}
