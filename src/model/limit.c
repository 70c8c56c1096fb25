#include "model/limit.h"

#include "model/trace/fill.h"
#include "proc/cgroup.h"
#include "proc/kernel_log.h"
#include "wire/less.h"

#include <signal.h>

// PROC_PID_INIT_INO: the kernel's log has the pids of this namespace.
#define FIRST_PID_NAMESPACE 0xeffffffcU

// Two estimates of the time of one boot differ by the clock's corrections since.
#define SAME_BOOT_NS 60e9

static void add(struct model_limits *limits, const struct wire_memory_limit *from,
                const char *cgroup)
{
    limits->readings.items =
        g_renew(struct model_limit, limits->readings.items, limits->readings.count + 1);
    limits->readings.items[limits->readings.count++] = (struct model_limit){
        SAME(time_ns),     SAME(limit_bytes), SAME(used_bytes),      SAME(anon_bytes),
        SAME(cache_bytes), SAME(swap_bytes),  SAME(swap_room_bytes), SAME(oom_kills),
    };
    g_free(limits->cgroup);
    limits->cgroup =
        from->cgroup_length ? g_strndup(cgroup, MIN(from->cgroup_length, strlen(cgroup))) : NULL;
}

void model_limits_read(struct model_limits *limits, const char *cgroup, uint64_t time_ns)
{
    struct wire_memory_limit now;
    if (!cgroup_read_limit(cgroup, &now))
        return;
    now.time_ns = time_ns;
    add(limits, &now, cgroup);
}

void model_limits_clear(struct model_limits *limits)
{
    g_free(limits->cgroup);
    g_free(limits->readings.items);
}

static bool is_of_this_boot(const struct wire_process *process)
{
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    double boot_ns = (double)g_get_real_time() * 1e3 - (double)up.tv_sec * 1e9;
    return fabs((double)process->start_realtime_ns - (double)process->start_boottime_ns - boot_ns) <
           SAME_BOOT_NS;
}

static void inquire(struct model_limits *limits, const struct trace *trace)
{
    const struct wire_process *process = &trace->header.process;
    enum kernel_log_answer logged =
        process->pid_namespace != FIRST_PID_NAMESPACE
            ? KERNEL_LOG_CANNOT_TELL
            : kernel_log_find_kill((pid_t)process->pid, process->name,
                                   process->start_monotonic_ns + trace->duration_ns,
                                   &limits->killed_anon_bytes);
    limits->is_logged_oom_kill = logged == KERNEL_LOG_HAS_KILL;
    uint64_t kills;
    if (logged != KERNEL_LOG_HAS_NO_KILL && limits->readings.count &&
        g_str_has_prefix(process->cgroup, WIRE_CGROUP_ROOT) && !strstr(process->cgroup, "/..") &&
        cgroup_read_oom_kills(process->cgroup, &kills))
        limits->later_oom_kills =
            wire_less(kills, limits->readings.items[limits->readings.count - 1].oom_kills);
}

void fill_memory_limits(struct model *model, const struct trace *trace)
{
    const struct wire_process *process = &trace->header.process;
    for (size_t i = 0; i < trace->memory_limits.count; i++)
        add(&model->limits, &trace->memory_limits.items[i], process->cgroup);
    if (trace->state == TRACE_RUNNING && trace->pid) {
        g_autofree char *cgroup = cgroup_of(trace->pid);
        model_limits_read(&model->limits, cgroup, trace->duration_ns);
    }
    bool may_be_oom = !process->end_signal || process->end_signal == SIGKILL;
    if (model_was_killed(model) && may_be_oom && is_of_this_boot(process))
        inquire(&model->limits, trace);
}
