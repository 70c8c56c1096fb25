#include "cli.h"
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

static char *describe(struct sampling sampling)
{
    if (sampling.bytes <= 1)
        return g_strdup(sampling.bytes ? "every block" : "off");
    return g_strdup_printf("every %s%s", BYTES(sampling.bytes), sampling.fixed ? "" : " (auto)");
}

int verb_tune(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    if (!sample)
        return cli_usage_error("--sample is missing: say which interval to use");
    struct sampling wanted = {DEFAULT_SAMPLE_BYTES, g_ascii_strcasecmp(sample, "auto") != 0};
    if (wanted.fixed && !wire_parse_bytes(sample, &wanted.bytes))
        return cli_usage_error("--sample '%s' is not a size such as 512K or 1M", sample);

    g_autoptr(GError) error = NULL;
    g_autoptr(TraceFile) file = control_open(argv[0], &error);
    struct sampling_change change;
    if (!file || !control_set_sampling(file, wanted, &change, &error))
        return cli_error(error);
    g_autofree char *was = describe(change.before), *now = describe(wanted);
    cli_note("sampling in %s was %s, and is now %s", change.process_name, was, now);
    if (change.census_stays_off)
        cli_note("the page census stays off until the process is restarted");
    cli_next("report", argv[0]);
    return CLI_OK;
}
