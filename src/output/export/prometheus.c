#include "output/export/prometheus.h"

#include "output/export/exposition.h"
#include "wire/names.h"

// Enough to see who holds the memory, and few enough for a fleet's series to stay cheap.
enum { TOP_CALLERS = 10 };

static void write_process(struct exposition *to, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    double start_seconds = (double)model->process.start_realtime_ns / 1e9;
    // An untraced process that is gone may have exited as well as been killed.
    bool is_lost = !model_is_traced(model) && model->state != TRACE_RUNNING;
    exposition_state(to, is_lost ? TRACE_DETACHED : model->state,
                     start_seconds + (double)model->duration_ns / 1e9);
    metric(to, "start_time_seconds", "When the trace began.", start_seconds);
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
    metric(to, "live_bytes", "Usable bytes in blocks that were not freed.",
           totals->live_bytes.value);
    if (!totals->observed)
        return;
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

void prometheus_write(FILE *out, const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    const struct model_process *process = &report->model->process;
    const char *allocator = analysis->model->backend.name;
    g_autofree char *name = exposition_label("process", process->name);
    g_autofree char *backend = exposition_label("backend", allocator ? allocator : "unknown");
    g_autofree char *identity = g_strdup_printf("%s,pid=\"%u\",%s", name, process->pid, backend);
    struct exposition to = {.out = out, .identity = identity};
    write_process(&to, analysis);
    write_rss(&to, analysis);
    write_heap(&to, analysis);
    write_callers(&to, &analysis->sites);
    write_kernel(&to, &analysis->kernel);
    exposition_limit(&to, &analysis->headroom);
    exposition_findings(&to, report->health, report->findings.items, report->findings.count);
}

static void write_report(FILE *out, const void *report)
{
    prometheus_write(out, report);
}

bool prometheus_write_file(const struct report *report, const char *path, GError **error)
{
    return exposition_write_file(path, write_report, report, error);
}
