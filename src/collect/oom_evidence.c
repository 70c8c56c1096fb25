#include "collect/oom_evidence.h"

#include "proc/cgroup.h"
#include "proc/kernel_log.h"
#include "wire/less.h"

#include <math.h>
#include <signal.h>

// PROC_PID_INIT_INO: the kernel's log has the pids of this namespace.
#define FIRST_PID_NAMESPACE 0xeffffffcU

// Two estimates of the time of one boot differ by the clock's corrections since.
#define SAME_BOOT_NS 60e9

static bool is_of_this_boot(const struct wire_process *process)
{
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    double boot_ns = (double)g_get_real_time() * 1e3 - (double)up.tv_sec * 1e9;
    return fabs((double)process->start_realtime_ns - (double)process->start_boottime_ns - boot_ns) <
           SAME_BOOT_NS;
}

static struct wire_oom_evidence inquire(const struct trace *trace)
{
    const struct wire_process *process = &trace->header.process;
    struct wire_oom_evidence evidence = {0};
    enum kernel_log_answer logged =
        process->pid_namespace != FIRST_PID_NAMESPACE
            ? KERNEL_LOG_CANNOT_TELL
            : kernel_log_find_kill((pid_t)process->pid, process->name,
                                   process->start_monotonic_ns + trace->duration_ns,
                                   &evidence.anon_bytes);
    evidence.is_logged = logged == KERNEL_LOG_HAS_KILL;
    size_t readings = trace->memory_limits.count;
    uint64_t kills;
    if (logged != KERNEL_LOG_HAS_NO_KILL && readings &&
        g_str_has_prefix(process->cgroup, WIRE_CGROUP_ROOT) && !strstr(process->cgroup, "/..") &&
        cgroup_read_oom_kills(process->cgroup, &kills))
        evidence.later_kills = wire_less(kills, trace->memory_limits.items[readings - 1].oom_kills);
    return evidence;
}

struct wire_oom_evidence oom_evidence_of(const struct trace *trace)
{
    const struct wire_process *process = &trace->header.process;
    const struct wire_oom_evidence *packed = &trace->header.oom;
    bool may_be_oom = process->end_signal ? process->end_signal == SIGKILL : !process->exits_unseen;
    if (trace->state != TRACE_UNFINISHED || !may_be_oom)
        return (struct wire_oom_evidence){0};
    return packed->is_logged || packed->later_kills || !is_of_this_boot(process) ? *packed
                                                                                 : inquire(trace);
}
