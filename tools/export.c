#include "cli.h"
#include "target.h"
#include "verbs.h"

#include "output/export/csv.h"
#include "output/export/folded.h"
#include "output/export/pprof.h"
#include "output/export/prometheus.h"
#include "output/text/terminal.h"

#include <unistd.h>

struct export
{
    const struct format *format;
    const struct site_measure *measure;
    const struct csv_table *table;
    const struct report *report;
};

static void write_pprof(FILE *out, const struct export *export)
{
    pprof_write(out, export->report);
}

static void write_folded(FILE *out, const struct export *export)
{
    folded_write(out, export->report->analysis, export->measure);
}

static void write_csv(FILE *out, const struct export *export)
{
    csv_write(out, export->report, export->table);
}

static void write_prometheus(FILE *out, const struct export *export)
{
    prometheus_write(out, export->report);
}

static const struct format {
    const char *name;
    void (*write)(FILE *out, const struct export *export);
    const char *consumer; // the command to run on the file, or NULL
} formats[] = {
    {"pprof", write_pprof, "go tool pprof -top"},
    {"folded", write_folded, "flamegraph.pl --countname=bytes"},
    {"csv", write_csv, NULL},
    {"prometheus", write_prometheus, "promtool check metrics <"},
};

static char *format_name, *measure_name, *table_name, *output_path;

static const GOptionEntry options[] = {
    {"format", 'f', 0, G_OPTION_ARG_STRING, &format_name, "pprof, folded, csv or prometheus",
     "FORMAT"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path, "Write to FILE, not standard output",
     "FILE"},
    {"measure", 0, 0, G_OPTION_ARG_STRING, &measure_name,
     "For folded: peak (default), rss-peak, live or allocated", "BYTES"},
    {"table", 0, 0, G_OPTION_ARG_STRING, &table_name,
     "For csv: sites (default), timeline, ledger, size-classes, lifetimes or arenas", "TABLE"},
    {0},
};

static const struct cli_syntax syntax = {
    .arguments = "--format FORMAT [TRACE|PID]",
    .summary = "Write a trace for another tool to read. The default is the newest trace.",
    .examples = "  malltrace export --format pprof -o heap.pb.gz mariadbd.4242.mtrace\n"
                "  malltrace export --format folded --measure allocated 4242\n"
                "  malltrace export --format csv --table ledger -o ledger.csv\n",
    .options = options,
    .most = 1,
};

static const struct format *find_format(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    }
    return NULL;
}

static const struct csv_table *find_table(const char *name)
{
    for (const struct csv_table *table = csv_tables; table->name; table++) {
        if (g_str_equal(name, table->name))
            return table;
    }
    return NULL;
}

static bool goes_to_a_file(void)
{
    return output_path && !g_str_equal(output_path, "-") &&
           !g_str_has_prefix(output_path, "/dev/std") && !g_str_equal(output_path, "/dev/null");
}

static int check_options(struct export *export)
{
    export->measure = measure_name ? site_measure_by_name(measure_name) : &site_measures[0];
    export->table = table_name ? find_table(table_name) : &csv_tables[0];
    if (measure_name && export->format->write != write_folded)
        return cli_usage_error("--measure is for --format folded");
    if (table_name && export->format->write != write_csv)
        return cli_usage_error("--table is for --format csv");
    if (!export->measure)
        return cli_usage_error("there is no measure '%s'", measure_name);
    if (!export->table)
        return cli_usage_error("there is no table '%s'", table_name);
    if (export->format->write == write_pprof && !output_path && isatty(STDOUT_FILENO))
        return cli_usage_error("a pprof profile is binary: name a file with -o");
    return CLI_OK;
}

static bool write_export(FILE *out, void *context, G_GNUC_UNUSED GError **error)
{
    const struct export *export = context;
    export->format->write(out, export);
    return true;
}

static bool deliver(struct export *export, GError **error)
{
    if (export->format->write == write_prometheus && goes_to_a_file())
        return prometheus_write_file(export->report, output_path, error);
    return cli_write_output(output_path, write_export, export, error);
}

static void say_what_is_next(const struct export *export, const char *operand)
{
    const struct format *format = export->format;
    bool has_stacks = format->write == write_pprof || format->write == write_folded;
    if (has_stacks && export->report->analysis->sites.count == 0)
        cli_note("no block was sampled, so there are no stacks; MALLTRACE_SAMPLE=1 samples all");
    if (!format->consumer || !goes_to_a_file()) {
        cli_next("report", operand);
        return;
    }
    g_autofree char *quoted = g_shell_quote(output_path);
    terminal_line(stderr, STYLE_PLAIN, "Next: %s %s", format->consumer, quoted);
}

int verb_export(int argc, char **argv)
{
    cli_parse(&syntax, &argc, &argv);
    struct export export = {.format = format_name ? find_format(format_name) : NULL};
    if (!export.format)
        return cli_usage_error("--format must be pprof, folded, csv or prometheus");
    int status = check_options(&export);
    if (status != CLI_OK)
        return status;
    g_autoptr(GError) error = NULL;
    g_autoptr(Model) model = target_open(argv[0], &error);
    if (!model)
        return cli_error(error);
    if (!model_is_traced(model) && export.format->write != write_prometheus)
        return cli_fail(
            "process %u is not traced, and only --format prometheus works without a trace",
            model->process.pid);

    struct report *report = report_new(model, NULL, NULL, NULL);
    export.report = report;
    if (deliver(&export, &error))
        say_what_is_next(&export, argv[0] ? argv[0] : model->path);
    report_free(report);
    return error ? cli_error(error) : CLI_OK;
}
