#include "output/export/prometheus.h"

#include "output/text/terminal.h"
#include "trace/error.h"
#include "trace/staged.h"
#include "wire/names.h"

#include <sys/stat.h>
#include <unistd.h>

// Enough to see who holds the memory, and few enough for a fleet's series to stay cheap.
enum { TOP_CALLERS = 10 };

struct exposition {
    FILE *out;
    char *identity; // the labels that every series has
    // The current family. Its heading waits for its first series.
    const char *name, *help;
};

static char *label(const char *name, const char *value)
{
    g_autofree char *printable = terminal_escape(value);
    GString *text = g_string_new(name);
    g_string_append(text, "=\"");
    for (const char *at = printable; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(text, '\\');
        g_string_append_c(text, *at);
    }
    return g_string_free(g_string_append_c(text, '"'), false);
}

static void family(struct exposition *to, const char *name, const char *help)
{
    to->name = name;
    to->help = help;
}

// `key` is the name of one more label, or NULL.
static void series(struct exposition *to, const char *key, const char *key_value, double value)
{
    if (!isfinite(value))
        return;
    if (to->help)
        fprintf(to->out, "# HELP malltrace_%s %s\n# TYPE malltrace_%s %s\n", to->name, to->help,
                to->name, g_str_has_suffix(to->name, "_total") ? "counter" : "gauge");
    to->help = NULL;
    g_autofree char *extra = key ? label(key, key_value) : NULL;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    fprintf(to->out, "malltrace_%s{%s%s%s} %s\n", to->name, to->identity, extra ? "," : "",
            extra ? extra : "", g_ascii_formatd(number, sizeof number, "%.15g", value));
}

static void metric(struct exposition *to, const char *name, const char *help, double value)
{
    family(to, name, help);
    series(to, NULL, NULL, value);
}

static void write_process(struct exposition *to, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    double start_seconds = (double)model->process.start_realtime_ns / 1e9;
    family(to, "state", "1 for the process's state; unfinished means that it was killed.");
    for (enum trace_state state = TRACE_RUNNING; state <= TRACE_UNFINISHED; state++)
        series(to, "state", trace_state_name(state), model->state == state);
    metric(to, "start_time_seconds", "When the trace began.", start_seconds);
    metric(to, "observed_time_seconds", "The moment that these figures describe.",
           start_seconds + (double)model->duration_ns / 1e9);
    family(to, "blind_spot", "1 for each thing that the trace could not observe.");
    for (size_t i = 0; i < analysis->blind_spots->len; i++)
        series(to, "name", g_array_index(analysis->blind_spots, struct blind_spot, i).name, 1);
}

static void write_rss(struct exposition *to, const struct analysis *analysis)
{
    const struct model_tick *now = analysis->timeline.end;
    if (now && now->has_rss) {
        metric(to, "rss_bytes", "Resident memory, without the tracer's own.", now->rss_bytes);
        metric(to, "threads", "Threads in the process.", now->threads);
    }
    if (analysis->timeline.peak_rss_bytes)
        metric(to, "peak_rss_bytes", "The highest RSS so far.", analysis->timeline.peak_rss_bytes);
    if (!analysis->end)
        return;
    const struct figure *rows = analysis->end->rows;
    family(to, "ledger_bytes", "The RSS of the latest survey, in rows that add up to it.");
    for (size_t row = 0; row < LEDGER_ROWS; row++)
        series(to, "row", ledger_row_name(row), rows[row].value);
    family(to, "ledger_error_bytes", "The 95% margin of each row of the ledger.");
    for (size_t row = 0; row < LEDGER_ROWS; row++) {
        if (figure_is_observed(rows[row]))
            series(to, "row", ledger_row_name(row), ceil(rows[row].error));
    }
}

static void write_heap(struct exposition *to, const struct analysis *analysis)
{
    const struct totals *totals = &analysis->totals;
    if (!totals->observed)
        return;
    metric(to, "live_bytes", "Usable bytes in blocks that were not freed.",
           totals->live_bytes.value);
    metric(to, "peak_live_bytes", "The highest live bytes so far.",
           round(totals->peak_live_bytes.value));
    metric(to, "allocations_total", "Blocks allocated.", totals->allocations);
    metric(to, "frees_total", "Blocks freed.", totals->frees);
    metric(to, "requested_bytes_total", "Bytes asked for.", totals->requested_bytes);
    metric(to, "lost_events_total", "Events that the trace no longer holds; no total needs them.",
           analysis->model->lost_events);
}

static void write_callers(struct exposition *to, const struct sites *sites)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    family(to, "caller_live_bytes", "Estimated live bytes of the largest callers.");
    for (size_t rank = 0; rank < TOP_CALLERS; rank++) {
        const struct caller *largest = NULL;
        double bytes = 0;
        for (size_t i = 0; i < sites->caller_count; i++) {
            const struct caller *caller = &sites->callers[i];
            if (caller->usage.live_bytes.value > bytes &&
                !g_hash_table_contains(seen, caller->label)) {
                largest = caller;
                bytes = caller->usage.live_bytes.value;
            }
        }
        if (!largest)
            return;
        g_hash_table_add(seen, (char *)largest->label);
        series(to, "function", largest->label, round(bytes));
    }
}

static void write_kernel(struct exposition *to, const struct kernel_analysis *kernel)
{
    if (kernel->not_observed || !kernel->has_detail)
        return;
    const struct model_calls *calls = kernel->detail.by_call;
    family(to, "kernel_calls_total", "Kernel memory calls.");
    for (size_t i = 0; i < WIRE_KERNEL_CALLS; i++)
        series(to, "call", wire_kernel_call_name(i), calls[i].calls);
    family(to, "kernel_bytes_total", "The lengths of those calls.");
    for (size_t i = 0; i < WIRE_KERNEL_CALLS; i++)
        series(to, "call", wire_kernel_call_name(i), calls[i].bytes);
    family(to, "kernel_seconds_total", "Wall time in those calls.");
    for (size_t i = 0; i < WIRE_KERNEL_CALLS; i++)
        series(to, "call", wire_kernel_call_name(i), (double)calls[i].ns / 1e9);
    if (kernel->has_cpu)
        metric(to, "system_seconds_total", "CPU time in the kernel, for whatever reason.",
               (double)kernel->system_ns / 1e9);
    if (kernel->readvised_known)
        metric(to, "readvised_bytes_total", "Bytes given back again without having been used.",
               kernel->readvised_bytes);
    metric(to, "refaulted_bytes_total", "Bytes given back, used and given back within a second.",
           kernel->refaulted_bytes);
    metric(to, "release_stalls_total", "Frees that spent 1 ms or more in the kernel.",
           kernel->detail.stalls[WIRE_STALL_IN_FREE].count);
}

static void write_findings(struct exposition *to, const struct report *report)
{
    const struct finding *findings = report->findings.items;
    size_t count = report_warnings(report);
    family(to, "health", "1 for the verdict: healthy, inconclusive or problem.");
    for (enum health health = 0; health <= HEALTH_PROBLEM; health++)
        series(to, "health", health_name(health), report->health == health);
    family(to, "finding_severity", "0 for a note, 1 for a warning, 2 for a critical finding.");
    for (size_t i = 0; i < report->findings.count; i++)
        series(to, "finding", findings[i].id, findings[i].severity);
    metric(to, "findings", "How many findings are warnings or worse.", count);
    family(to, "finding_ratio", "The share of RSS or of CPU time that such a finding costs.");
    for (size_t i = 0; i < count; i++)
        series(to, "finding", findings[i].id, findings[i].share);
    family(to, "finding_bytes", "What a finding's cause costs.");
    for (size_t i = 0; i < count; i++)
        series(to, "finding", findings[i].id, round(findings[i].bytes_at_stake.value));
}

void prometheus_write(FILE *out, const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    const struct model_process *process = &report->model->process;
    g_autofree char *name = label("process", process->name);
    g_autofree char *backend = label("backend", analysis->model->backend.name);
    g_autofree char *identity = g_strdup_printf("%s,pid=\"%u\",%s", name, process->pid, backend);
    struct exposition to = {.out = out, .identity = identity};
    write_process(&to, analysis);
    write_rss(&to, analysis);
    write_heap(&to, analysis);
    write_callers(&to, &analysis->sites);
    write_kernel(&to, &analysis->kernel);
    write_findings(&to, report);
}

bool prometheus_write_file(const struct report *report, const char *path, GError **error)
{
    if (g_str_has_suffix(path, WIRE_SUFFIX))
        return trace_fail(error, TRACE_ERROR_REFUSED, "cannot write %s: that is a trace's name",
                          path);
    g_autoptr(StagedFile) file = staged_file_create(path, error);
    if (!file)
        return false;
    FILE *out = fchmod(file->fd, 0644) == 0 ? fdopen(dup(file->fd), "w") : NULL;
    if (!out)
        return trace_fail_errno(error, "cannot write %s", path);
    prometheus_write(out, report);
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed)
        return trace_fail_errno(error, "cannot write %s", path);
    return staged_file_replace(file, error);
}
