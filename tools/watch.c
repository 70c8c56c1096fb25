#include "cli.h"
#include "target.h"
#include "verbs.h"

#include "collect/collector.h"
#include "collect/control.h"
#include "collect/observe.h"
#include "output/export/prometheus.h"
#include "proc/proc.h"
#include "report/report.h"
#include "symbols/symbols.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

// After an exec, the new program has this long to start a trace.
enum { EXEC_PATIENCE_STEPS = 2000 / COLLECTOR_STEP_MS };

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
    {0},
};

static const struct cli_syntax SYNTAX = {
    .arguments = "PID",
    .summary = "Adds what only /proc can tell to a running process's trace: RSS while it is idle,\n"
               "lazily freed pages, huge pages and swap. Ctrl-C stops watching, not the process.",
    .examples = "  malltrace watch $(pidof mariadbd)\n"
                "  malltrace watch $(pidof mariadbd) --prometheus "
                "/var/lib/prometheus/node-exporter/malltrace.prom",
    .options = OPTIONS,
    .least = 1,
    .most = 1,
};

struct watch {
    pid_t pid;
    struct trace_file *file;
    struct collector *collector; // NULL if the trace has another
    struct collector_pace pace;
    struct symbols *symbols;
    double export_at_s;
    bool complained;
};

static volatile sig_atomic_t stopped;

static void stop(int number)
{
    stopped = number;
}

static double clock_s(void)
{
    return (double)trace_clock_ns() / 1e9;
}

// Takes over the file. Metrics can still be exported beside another collector.
static bool attach(struct watch *watch, struct trace_file *file, GError **error)
{
    collector_free(g_steal_pointer(&watch->collector));
    trace_file_close(watch->file);
    watch->file = file;
    watch->pid = locate_process(file);
    if (!watch->pid)
        return trace_fail(error, TRACE_ERROR_REFUSED,
                          "cannot see the memory of the process behind %s: try again as root",
                          file->path);
    if (control_claim(file, flags.prometheus ? NULL : error))
        watch->collector = collector_new(file, watch->pid);
    return watch->collector || flags.prometheus;
}

static bool follow_exec(struct watch *watch)
{
    g_autofree char *pid = g_strdup_printf("%d", watch->pid);
    for (int step = 0; watch->file->state == TRACE_REPLACED && step < EXEC_PATIENCE_STEPS; step++) {
        struct trace_file *file = target_open_running(pid, TRACE_WRITE, NULL);
        if (file)
            return attach(watch, file, NULL);
        if (stopped || !proc_read_rss_bytes(watch->pid))
            break;
        g_usleep(COLLECTOR_STEP_MS * 1000);
    }
    return false;
}

static bool export_metrics(struct watch *watch, GError **error)
{
    watch->export_at_s = clock_s() + flags.interval_s;
    g_autoptr(Trace) trace =
        trace_file_refresh(watch->file, error) ? trace_read(watch->file, error) : NULL;
    if (!trace)
        return false;
    observe_into(trace);
    g_autoptr(Model) model = model_of_trace(trace, watch->symbols, NULL);
    struct report *report = report_new(model, NULL, NULL, NULL);
    bool written = prometheus_write_file(report, flags.prometheus, error);
    report_free(report);
    watch->symbols = g_steal_pointer(&model->symbols);
    return written;
}

// A disk that is full now may not be later, so trouble is told once and the watch goes on.
static void step(struct watch *watch)
{
    g_autoptr(GError) error = NULL;
    if (watch->collector)
        collector_step(watch->collector, &watch->pace, &error);
    if (flags.prometheus && clock_s() >= watch->export_at_s)
        export_metrics(watch, error ? NULL : &error);
    if (error && !watch->complained)
        cli_error(error);
    watch->complained |= error != NULL;
}

static bool is_running(struct watch *watch)
{
    return trace_file_is_held(watch->file) ||
           (trace_file_refresh(watch->file, NULL) && follow_exec(watch));
}

static int watch_until_end(struct watch *watch)
{
    g_autoptr(GError) error = NULL;
    if (flags.prometheus && !export_metrics(watch, &error))
        return cli_error(error);
    cli_note("watching %s (pid %d)", watch->file->header.process.name, watch->pid);
    for (double end_s = clock_s() + flags.duration_s;
         !stopped && clock_s() < end_s && is_running(watch); usleep(COLLECTOR_STEP_MS * 1000))
        step(watch);
    if (flags.prometheus && !export_metrics(watch, &error))
        return cli_error(error);
    if (trace_file_refresh(watch->file, NULL) && watch->file->state != TRACE_RUNNING)
        cli_note("%s has %s", watch->file->header.process.name,
                 watch->file->state == TRACE_UNFINISHED ? "ended without finishing its trace"
                                                        : "ended");
    cli_next("report", watch->file->path);
    return CLI_OK;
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
    struct watch watch = {0};
    struct trace_file *file = target_open_running(argv[0], TRACE_WRITE, &error);
    int status = file && attach(&watch, file, &error) ? watch_until_end(&watch) : cli_error(error);
    collector_free(watch.collector);
    trace_file_close(watch.file);
    if (watch.symbols)
        symbols_free(watch.symbols);
    return status;
}
