#include "collect/watch.h"

#include "collect/control.h"
#include "collect/locate.h"
#include "collect/observe.h"
#include "proc/proc.h"

// After an exec, the new program has this long to start a trace, of sleep or of CPU time. What it
// waits for a processor or a disk does not count.
#define EXEC_PATIENCE_NS UINT64_C(2000000000)

// Takes over the file.
static bool attach(struct watch *watch, struct trace_file *file, GError **error)
{
    collector_free(g_steal_pointer(&watch->collector));
    trace_file_close(watch->file);
    watch->file = file;
    watch->name = file->header.process.name;
    watch->path = file->path;
    watch->pid = locate_process(file);
    if (!watch->pid)
        return trace_fail(error, TRACE_ERROR_REFUSED,
                          "cannot see the memory of the process behind %s: try again as root",
                          file->path);
    if (control_claim(file, watch->may_share ? NULL : error))
        watch->collector = collector_new(file, watch->pid);
    return watch->collector || watch->may_share;
}

struct watch *watch_start(const char *operand, bool may_share, GError **error)
{
    struct watch *watch = g_new0(struct watch, 1);
    watch->may_share = may_share;
    struct trace_file *file = control_open(operand, error);
    if (!file || !attach(watch, file, error))
        g_clear_pointer(&watch, watch_free);
    return watch;
}

void watch_free(struct watch *watch)
{
    collector_free(watch->collector);
    trace_file_close(watch->file);
    g_free(watch);
}

static bool follow_exec(struct watch *watch)
{
    g_autofree char *pid = g_strdup_printf("%d", watch->pid);
    struct proc_status first, now;
    if (!proc_read_status(watch->pid, &first, NULL))
        return false;
    for (uint64_t idle_ns = 0; proc_read_status(watch->pid, &now, NULL) && now.state != 'Z';) {
        struct trace_file *file = control_open(pid, NULL);
        if (file)
            return attach(watch, file, NULL);
        idle_ns += now.state == 'R' || now.state == 'D' ? 0 : COLLECTOR_STEP_MS * UINT64_C(1000000);
        uint64_t cpu_ns = now.user_ns + now.system_ns - first.user_ns - first.system_ns;
        if (idle_ns + cpu_ns > EXEC_PATIENCE_NS)
            break;
        g_usleep(COLLECTOR_STEP_MS * 1000);
    }
    return false;
}

enum trace_state watch_state(struct watch *watch)
{
    trace_file_refresh(watch->file, NULL);
    return watch->file->state;
}

bool watch_step(struct watch *watch, GError **error)
{
    bool runs = trace_file_is_held(watch->file) ||
                (watch_state(watch) == TRACE_REPLACED && follow_exec(watch));
    if (runs && watch->collector)
        collector_step(watch->collector, &watch->pace, error);
    return runs;
}

struct trace *watch_read(struct watch *watch, GError **error)
{
    struct trace *trace =
        trace_file_refresh(watch->file, error) ? trace_read(watch->file, error) : NULL;
    if (trace)
        observe_into(trace);
    return trace;
}
