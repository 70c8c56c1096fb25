#include "model/open.h"

#include "collect/locate.h"
#include "collect/observe.h"
#include "model/process/look.h"

struct trace *model_open_trace(const char *operand, GError **error)
{
    g_autofree char *path = locate_trace(operand, error);
    struct trace *trace = path ? trace_open(path, error) : NULL;
    if (trace)
        observe_into(trace);
    return trace;
}

struct model *model_open(const char *operand, struct model_request request, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Trace) trace = model_open_trace(operand, &cause);
    if (trace)
        return model_of_trace(trace, NULL, request.progress);
    if (g_error_matches(cause, TRACE_ERROR, TRACE_ERROR_UNTRACED))
        return model_of_process(locate_parse_pid(operand), request, error);
    if (locate_parse_pid(operand) && g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_ACCES))
        g_prefix_error(
            &cause,
            "process %s is another user's, or is protected, so try again as root: ", operand);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

struct model *model_open_next(const char *operand, struct symbols **symbols, GError **error)
{
    g_autoptr(Trace) trace = model_open_trace(operand, error);
    return trace ? model_of_trace(trace, g_steal_pointer(symbols), NULL) : NULL;
}

// After an exec, the same pid writes a new trace.
static struct trace *open_successor(pid_t pid)
{
    g_autofree char *operand = g_strdup_printf("%d", pid);
    g_autoptr(Trace) trace = pid ? model_open_trace(operand, NULL) : NULL;
    return trace && trace->state == TRACE_RUNNING ? g_steal_pointer(&trace) : NULL;
}

// The process may have been attached to since. Once it is gone, the last look stands for it.
static struct model *look_again(const struct model *earlier, GError **error)
{
    const struct model_source *source = earlier->layout->source;
    pid_t pid = earlier->visible_pid;
    struct proc_status status;
    g_autofree char *operand = g_strdup_printf("%d", pid);
    if (pid && proc_read_status(pid, &status, NULL) && status.has_rss &&
        status.start_boottime_ns == source->header.process.start_boottime_ns)
        return model_open(operand, (struct model_request){0}, error);
    struct model *model = model_of_look(&source->header, &source->look);
    model->path = g_strdup(earlier->path);
    model->state = pid ? TRACE_UNFINISHED : earlier->state;
    model->process.exits_unseen = true;
    return model;
}

struct model *model_open_again(struct model *earlier, GError **error)
{
    if (!model_is_traced(earlier))
        return look_again(earlier, error);
    // The name may be gone by now, or another file's: `run` moves a trace when its process ends.
    g_autofree char *same_file = g_strdup_printf("/proc/self/fd/%d", earlier->file->fd);
    g_autoptr(Trace) trace = model_open_trace(same_file, error);
    if (!trace)
        return NULL;
    g_free(trace->path);
    trace->path = g_strdup(earlier->path);
    g_autoptr(Trace) successor =
        trace->state == TRACE_REPLACED ? open_successor(earlier->visible_pid) : NULL;
    // The new program may still be loading.
    if (trace->state == TRACE_REPLACED && proc_read_rss_bytes(earlier->visible_pid))
        trace->pid = earlier->visible_pid;
    return model_of_trace(successor ? successor : trace, g_steal_pointer(&earlier->symbols), NULL);
}

struct pack_outcome *model_pack(const struct model *model, struct pack_options options,
                                GError **error)
{
    if (model_is_traced(model))
        return pack_trace(model->path, options, error);
    const struct model_source *source = model->layout->source;
    return pack_look(&source->header, &source->look, options, error);
}
