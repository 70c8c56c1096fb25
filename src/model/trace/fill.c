#include "model/trace/fill.h"

#include "model/open.h"
#include "model/process/look.h"
#include "model/trace/exact.h"
#include "proc/proc.h"

#include <signal.h>

struct model_process model_process_of(const struct wire_header *header)
{
    const struct wire_process *from = &header->process;
    return (struct model_process){
        .host = g_strdup(header->host),
        .name = g_strdup(from->name),
        .executable = g_strdup(from->executable),
        .arguments = trace_split_list(from->arguments),
        .settings = trace_split_list(from->settings),
        SAME(pid),
        SAME(parent_pid),
        SAME(exit_status),
        .end_signal = from->end_signal < NSIG ? (int)from->end_signal : 0,
        SAME(exits_unseen),
        SAME(forked),
        SAME(page_bytes),
        SAME(huge_pages),
        SAME(start_realtime_ns),
    };
}

static struct model_backend backend_of(const struct wire_backend *from)
{
    return (struct model_backend){
        .name = g_strdup(trace_backend_name(from)),
        .version = g_strdup(from->version),
        .path = g_strdup(from->path),
        SAME(allocator),
        SAME(block_overhead_bytes),
    };
}

static void read_history(struct model *model, const struct trace *trace,
                         const struct progress *progress)
{
    g_autoptr(GError) error = NULL;
    g_autofree struct exact_summary *summary = g_new0(struct exact_summary, 1);
    bool whole = exact_summarise(trace, progress, summary, &error);
    model->lost_events = summary->lost_events;
    if (!whole)
        model->history.error = g_strdup(error->message);
    else if (summary->lost_events)
        model->history.error = g_strdup_printf(
            "the full history lacks %" G_GUINT64_FORMAT " events", summary->lost_events);
    else
        model->history = (struct model_history){true,
                                                NULL,
                                                summary->peak_live_bytes,
                                                summary->peak_live_time_ns,
                                                summary->freed,
                                                summary->still_live};
}

struct model *model_of_trace(const struct trace *trace, struct symbols *symbols,
                             const struct progress *progress)
{
    const struct wire_header *header = &trace->header;
    if (trace->look) {
        struct model *model = model_of_look(header, trace->look);
        model->path = g_strdup(trace->path);
        model->symbols = symbols;
        return model;
    }
    struct model *model = model_new();
    model->path = g_strdup(trace->path);
    model->file = trace_file_copy(trace->file);
    model->visible_pid = trace->pid;
    model->process = model_process_of(header);
    model->backend = backend_of(&header->backend);
    model->state = trace->state;
    model->duration_ns = trace->duration_ns;
    model->peak_live_bytes = header->peak_live_bytes;
    model->peak_live_time_ns = header->peak_live_time_ns;
    model->threads_seen = header->threads_seen;
    model->sample_bytes = header->sample_bytes;
    model->samples_taken = header->samples_taken;
    model->is_full = trace_is_full(trace);
    model->has_history =
        trace->header.features & WIRE_FEATURE_HISTORY && trace->header.samples_taken;
    model->cut_bytes = trace->cut_bytes;
    if (symbols)
        symbols_follow(symbols, trace);
    model->symbols = symbols ? symbols : symbols_new(trace);

    fill_limits(model, trace);
    fill_readings(model, trace);
    fill_blocks(model, trace);
    fill_kernel(model, trace);
    fill_memory_limits(model, trace);
    fill_attachment(model, trace);
    model->children = trace->pid ? proc_count_children(trace->pid) : 0;
    if (progress && model->is_full)
        read_history(model, trace, progress);
    return model;
}
