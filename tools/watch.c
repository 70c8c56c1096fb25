#include "cli.h"
#include "selection_flags.h"
#include "target.h"
#include "verbs.h"

#include "collect/watch.h"
#include "model/open.h"
#include "output/export/prometheus.h"
#include "output/export/service_metrics.h"
#include "report/report.h"

#include <math.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static struct {
    char *prometheus;
    double interval_s, duration_s;
} flags = {.interval_s = 5, .duration_s = INFINITY};

static const GOptionEntry OPTIONS[] = {
    {"prometheus", 0, 0, G_OPTION_ARG_FILENAME, &flags.prometheus,
     "Keep this node_exporter textfile up to date", "FILE"},
    {"interval", 0, 0, G_OPTION_ARG_DOUBLE, &flags.interval_s,
     "Rewrite that file this often (default: 5)", "SECONDS"},
    {"duration", 0, 0, G_OPTION_ARG_DOUBLE, &flags.duration_s,
     "Stop after this long (default: when the process ends)", "SECONDS"},
    SELECTION_OPTIONS,
    {0},
};

static const struct cli_syntax SYNTAX = {
    .arguments = "PID|DIRECTORY",
    .summary = "Adds what only /proc can tell to a running process's trace: RSS while it is idle,\n"
               "lazily freed pages, huge pages and swap. Ctrl-C stops watching, not the process.\n"
               "With --prometheus, the process need not be traced.",
    .examples = "  malltrace watch $(pidof mariadbd)\n"
                "  malltrace watch $(pidof mariadbd) --prometheus "
                "/var/lib/prometheus/node-exporter/malltrace.prom",
    .options = OPTIONS,
    .most = 1,
};

// Of the metrics. Resolved symbols are kept from one export to the next.
static struct {
    struct symbols *symbols;
    double due_s;
} export;

static volatile sig_atomic_t stopped;

static void stop(int number)
{
    stopped = number;
}

static double clock_s(void)
{
    return (double)trace_clock_ns() / 1e9;
}

static double cpu_s(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static bool export_model(const struct model *model, GError **error)
{
    struct report *report = report_new(model, NULL, NULL, NULL);
    bool written = prometheus_write_file(report, flags.prometheus, error);
    report_free(report);
    return written;
}

static bool export_metrics(struct watch *watch, GError **error)
{
    export.due_s = clock_s() + flags.interval_s;
    g_autoptr(Trace) trace = watch_read(watch, error);
    if (!trace)
        return false;
    g_autoptr(Model) model = model_of_trace(trace, export.symbols, NULL);
    bool written = export_model(model, error);
    export.symbols = g_steal_pointer(&model->symbols);
    return written;
}

// A disk that is full now may not be later, so trouble is told once and the watch goes on.
static void complain_once(const GError *error)
{
    static bool complained;
    if (error && !complained)
        cli_error(error);
    complained |= error != NULL;
}

static bool step(struct watch *watch)
{
    g_autoptr(GError) error = NULL;
    bool runs = watch_step(watch, &error);
    if (runs && flags.prometheus && clock_s() >= export.due_s)
        export_metrics(watch, error ? NULL : &error);
    complain_once(error);
    return runs;
}

static bool watch_until_end(struct watch *watch, GError **error)
{
    if (flags.prometheus && !export_metrics(watch, error))
        return false;
    cli_note("watching %s (pid %d)", watch->name, watch->pid);
    double end_s = clock_s() + flags.duration_s;
    while (!stopped && clock_s() < end_s && step(watch))
        usleep(COLLECTOR_STEP_MS * 1000);
    if (flags.prometheus && !export_metrics(watch, error))
        return false;
    enum trace_state state = watch_state(watch);
    if (state == TRACE_DETACHED)
        cli_note("the tracer was detached from %s", watch->name);
    else if (state != TRACE_RUNNING)
        cli_note("%s has ended%s", watch->name,
                 state == TRACE_UNFINISHED ? " without finishing its trace" : "");
    cli_next("report", watch->path);
    return true;
}

// A look reads a whole heap, so the next is put off until that is a small part of one core.
static void plan_next_look(double began_s)
{
    enum { WAIT_PER_LOOK = 20 };
    export.due_s = clock_s() + fmax(flags.interval_s, WAIT_PER_LOOK * (cpu_s() - began_s));
}

static bool watch_untraced(const char *pid, GError **error)
{
    double began_s = cpu_s(), end_s = clock_s() + flags.duration_s;
    g_autoptr(Model) model = target_open(pid, error);
    if (!model || !export_model(model, error))
        return false;
    cli_note("watching %s (pid %s), which is not traced", model->process.name, pid);
    for (plan_next_look(began_s); !stopped && clock_s() < end_s && model->state == TRACE_RUNNING;
         usleep(COLLECTOR_STEP_MS * 1000)) {
        if (clock_s() < export.due_s)
            continue;
        began_s = cpu_s();
        g_autoptr(GError) trouble = NULL;
        struct model *next = model_open_again(model, NULL);
        if (next) {
            model_free(model);
            export_model(model = next, &trouble);
        }
        complain_once(trouble);
        plan_next_look(began_s);
    }
    if (model->state == TRACE_RUNNING)
        cli_next("report", pid);
    else
        cli_note("%s has ended", model->process.name);
    return true;
}

// A unit or a cgroup may come back after a restart. A tree's parent never does.
static bool watch_service(const struct selection *selection, GError **error)
{
    g_autoptr(Service) first = service_new(selection, error);
    struct service_metrics metrics = {first ? first->name : NULL, first ? first->selection : NULL,
                                      first};
    if (!first || !service_metrics_write_file(&metrics, flags.prometheus, error))
        return false;
    cli_note("watching %s", first->headline);
    double end_s = clock_s() + flags.duration_s;
    for (export.due_s = clock_s() + flags.interval_s; !stopped && clock_s() < end_s;
         usleep(COLLECTOR_STEP_MS * 1000)) {
        if (clock_s() < export.due_s)
            continue;
        g_autoptr(GError) trouble = NULL;
        double began_s = cpu_s();
        g_autoptr(Service) service = service_new(selection, NULL);
        metrics.service = service;
        service_metrics_write_file(&metrics, flags.prometheus, &trouble);
        complain_once(trouble);
        if (service && service->walked)
            plan_next_look(began_s);
        else
            export.due_s = clock_s() + flags.interval_s;
        if (!service && selection->kind == SELECT_TREE)
            break;
    }
    return true;
}

int verb_watch(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    if (!(flags.interval_s > 0) || !(flags.duration_s > 0))
        return cli_usage_error("--interval and --duration take a number of seconds above 0");
    (void)signal(SIGINT, stop);
    (void)signal(SIGTERM, stop);
    (void)signal(SIGXFSZ, SIG_IGN);

    g_autoptr(GError) error = NULL;
    struct selection selection = selection_from(argv[0]);
    if (selection.kind == SELECT_NONE && !argv[0])
        return cli_usage_error("name a process, or a service");
    if (selection.kind != SELECT_NONE && !flags.prometheus)
        return cli_usage_error("a service is watched only for its metrics: add --prometheus FILE");
    if (selection.kind != SELECT_NONE)
        return watch_service(&selection, &error) ? CLI_OK : cli_error(error);
    g_autoptr(Watch) watch = watch_start(argv[0], flags.prometheus, &error);
    if (flags.prometheus && g_error_matches(error, TRACE_ERROR, TRACE_ERROR_UNTRACED)) {
        g_clear_error(&error);
        return watch_untraced(argv[0], &error) ? CLI_OK : cli_error(error);
    }
    int status = watch && watch_until_end(watch, &error) ? CLI_OK : cli_error(error);
    g_clear_pointer(&export.symbols, symbols_free);
    return status;
}
