#include "model/open.h"

#include "collect/locate.h"
#include "collect/observe.h"
#include "proc/proc.h"

struct trace *model_open_trace(const char *operand, GError **error)
{
    g_autofree char *path = locate_trace(operand, error);
    struct trace *trace = path ? trace_open(path, error) : NULL;
    if (trace)
        observe_into(trace);
    return trace;
}

struct model *model_open(const char *operand, const struct progress *progress, GError **error)
{
    g_autoptr(Trace) trace = model_open_trace(operand, error);
    return trace ? model_of_trace(trace, NULL, progress) : NULL;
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

struct model *model_open_again(struct model *earlier, GError **error)
{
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
