// malltrace report: where the memory is, why, and what to change.
#include "cli.h"
#include "selection_flags.h"
#include "target.h"
#include "verbs.h"

#include "doctor/diagnosis.h"
#include "output/html/report.h"
#include "output/html/service.h"
#include "output/json/report.h"
#include "output/json/service.h"
#include "output/text/brief.h"
#include "output/text/report.h"
#include "output/text/service.h"
#include "output/text/sites.h"
#include "report/gate.h"

enum { SITES_BY_DEFAULT = 20 };

static struct {
    gboolean brief, json, sites, check;
    char *html, *from, *to, *fail_on, **ignored;
    int limit;
} flags = {.limit = SITES_BY_DEFAULT};

static struct gate gate;

static const GOptionEntry options[] = {
    {"brief", 0, 0, G_OPTION_ARG_NONE, &flags.brief, "Print only what fits one screen of 80 by 24",
     NULL},
    {"json", 0, 0, G_OPTION_ARG_NONE, &flags.json, "Print JSON, with sizes in bytes", NULL},
    {"html", 0, 0, G_OPTION_ARG_FILENAME, &flags.html, "Write one self-contained page", "FILE"},
    {"sites", 0, 0, G_OPTION_ARG_NONE, &flags.sites, "Print the call sites with their stacks",
     NULL},
    {"limit", 0, 0, G_OPTION_ARG_INT, &flags.limit,
     "How many sites or processes (default 20; 0 for all)", "N"},
    {"check", 0, 0, G_OPTION_ARG_NONE, &flags.check, "Exit with status 3 on a warning or worse",
     NULL},
    {"fail-on", 0, 0, G_OPTION_ARG_FILENAME, &flags.fail_on,
     "The same, from note, warning or critical on", "LEVEL"},
    {"ignore", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.ignored,
     "Never fail on this finding; repeat it", "ID"},
    {"from", 0, 0, G_OPTION_ARG_FILENAME, &flags.from, "Start at this time or mark", "TIME"},
    {"to", 0, 0, G_OPTION_ARG_FILENAME, &flags.to, "End at this time or mark", "TIME"},
    TARGET_TYPES_OPTION,
    CLI_NO_ARGUMENTS,
    SELECTION_OPTIONS,
    {0},
};

static const struct cli_syntax syntax = {
    .arguments = "[TRACE|PID|DIRECTORY]",
    .summary =
        "Says where a process's RSS is, why, and what to change. With no operand it reads the\n"
        "newest trace. A process that is not traced is read from outside, with no stop.\n"
        "--tree, --unit, --cgroup or a directory of traces gives one answer for a whole service.\n"
        "A TIME is 90s or 1m30s from the start, -5m from the end, 14:05, or a mark's label.",
    .examples = "  malltrace report --brief $(pidof mariadbd)\n"
                "  malltrace report --from -10m --html report.html mariadbd.4711.mtrace",
    .options = options,
    .most = 1,
};

static bool write_report(FILE *out, void *context, GError **error)
{
    (void)error;
    const struct report *report = context;
    if (flags.html)
        html_report_write(out, report);
    else if (flags.json)
        json_write(out, json_report(report));
    else if (flags.sites)
        text_sites(out, report, flags.limit ? (size_t)flags.limit : SIZE_MAX);
    else if (flags.brief)
        text_brief(out, report);
    else
        text_report(out, report);
    return true;
}

// A default trace is, when there is a restart to decide on.
static bool is_worth_replaying(const struct report *report)
{
    return report->model->is_full || (report->model->has_history && report->prescription.applied);
}

// What is kept now can be set against a later look.
static void suggest_after_a_look(const struct report *report)
{
    const struct model *model = report->model;
    g_autofree char *pid = g_strdup_printf("%u", model->process.pid);
    if (model->path)
        cli_note("`malltrace diff %s %s` shows what has changed since", model->path, pid);
    else if (model_is_walked(model))
        cli_next(model->layout->has_types ? "pack --types" : "report --types", pid);
    else if (report->next_start->recipe.kind != RECIPE_NONE)
        cli_next("report PID    (with the new pid, after a traced start)", NULL);
}

static void suggest_next(const struct report *report)
{
    const char *path = report->model->path;
    if (flags.html && !g_str_equal(flags.html, "-"))
        cli_note("wrote %s", flags.html);
    if (flags.json || flags.check)
        return;
    g_autofree char *pid = g_strdup_printf("%d", report->model->visible_pid);
    if (flags.brief)
        cli_next("report", report->model->visible_pid ? pid : path);
    else if (!model_is_traced(report->model))
        suggest_after_a_look(report);
    else if (flags.sites)
        cli_next("export --format pprof -o heap.pb.gz", path);
    else if (!flags.html && is_worth_replaying(report))
        cli_next("replay", path);
    else
        cli_next(flags.html ? "pack" : "report --sites", path);
}

static int report_on(const struct model *model)
{
    g_autoptr(GError) error = NULL;
    struct report *report = report_new(model, flags.from, flags.to, &error);
    if (!report)
        return cli_usage_error("%s", error->message);

    int status = flags.check && gate_stops(&gate, report->findings.items, report->findings.count)
                     ? CLI_FINDING
                     : CLI_OK;
    if (cli_write_output(flags.html, write_report, report, &error))
        suggest_next(report);
    else
        status = cli_error(error);
    const struct model_layout *layout = model->layout;
    if (status == CLI_OK && flags.check && layout && layout->was_refused)
        status = cli_fail("the heap of process %u could not be checked, since %s",
                          model->process.pid, layout->blindness);
    report_free(report);
    return status;
}

static bool write_service(FILE *out, void *service, G_GNUC_UNUSED GError **error)
{
    if (flags.html)
        html_service_write(out, service);
    else if (flags.json)
        json_write(out, json_service(service));
    else if (flags.brief)
        text_service_brief(out, service);
    else
        text_service(out, service, flags.limit ? (size_t)flags.limit : SIZE_MAX);
    return true;
}

static int report_on_service(const struct selection *selection)
{
    if (flags.sites || target_names_types || flags.from || flags.to)
        return cli_usage_error(
            "--sites, --types, --from and --to are for one process, not a service");
    g_autoptr(GError) error = NULL;
    g_autoptr(Service) service = service_new(selection, &error);
    if (!service || !cli_write_output(flags.html, write_service, service, &error))
        return cli_error(error);
    for (guint i = 0; flags.check && i < service->findings->len; i++)
        if (gate_stops(&gate, g_array_index(service->findings, struct merged_finding, i).worst, 1))
            return CLI_FINDING;
    const struct member *largest = service->processes.items[0].member;
    g_autofree char *pid = g_strdup_printf("%d", largest->pid);
    if (!flags.json && !flags.check)
        cli_next("report", largest->state == TRACE_RUNNING ? pid : largest->trace);
    return CLI_OK;
}

int verb_report(int argc, char **argv)
{
    cli_parse(&syntax, &argc, &argv);
    if (flags.html && (flags.json || flags.sites))
        return cli_usage_error("--html goes with neither --json nor --sites");
    if (flags.brief && (flags.html || flags.json || flags.sites))
        return cli_usage_error("--brief goes with none of --html, --json and --sites");
    if (flags.limit < 0)
        return cli_usage_error("--limit takes a number of sites, or 0 for all");

    g_autoptr(GError) error = NULL;
    if (!gate_parse(&gate, flags.fail_on, flags.ignored, &error))
        return cli_usage_error("%s", error->message);
    flags.check |= flags.fail_on != NULL;
    struct selection selection = selection_from(argv[0]);
    if (selection.kind != SELECT_NONE)
        return report_on_service(&selection);
    g_autoptr(Model) model = target_open(argv[0], &error);
    if (model && !model_is_traced(model) && (flags.sites || flags.from || flags.to))
        return cli_fail("process %u is not traced, and --sites, --from and --to need a trace",
                        model->process.pid);
    return model ? report_on(model) : cli_error(error);
}
