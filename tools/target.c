#include "target.h"

#include "progress_bar.h"

struct model *target_open(const char *operand, GError **error)
{
    struct progress_bar bar;
    progress_bar_init(&bar, "reading events");
    struct model *model = model_open(operand, &bar.progress, error);
    progress_bar_erase(&bar);
    return model;
}

struct trace_file *target_open_running(const char *operand, enum trace_access access,
                                       GError **error)
{
    g_autofree char *path = locate_trace(operand, error);
    g_autoptr(TraceFile) file = path ? trace_file_open(path, access, error) : NULL;
    if (file && file->header.features & WIRE_FEATURE_PACKED)
        trace_fail(error, TRACE_ERROR_REFUSED,
                   "%s is a packed trace, with no running process behind it", path);
    else if (file && file->state != TRACE_RUNNING)
        trace_fail(error, TRACE_ERROR_REFUSED, "the process of %s is no longer running", path);
    else
        return g_steal_pointer(&file);
    return NULL;
}
