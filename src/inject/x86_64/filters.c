#include "inject/x86_64/filters.h"

#include "inject/seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <sys/ptrace.h>

// If one of these failed, the thread would not find its way home.
static const struct inject_system_call VITAL[] = {
    INJECT_SYSTEM_CALL(rt_sigreturn), INJECT_SYSTEM_CALL(rt_sigprocmask),
    INJECT_SYSTEM_CALL(tgkill),       INJECT_SYSTEM_CALL(restart_syscall),
    INJECT_SYSTEM_CALL(munmap),       {0},
};
static const struct inject_system_call MAY_FAIL[] = {INJECT_SYSTEM_CALL(mmap), {0}};

struct filter {
    pid_t pid;
    long length;
    struct sock_filter steps[BPF_MAXINSNS];
};

static bool check_calls(const struct filter *filter, const struct inject_system_call *call,
                        enum seccomp_fate tolerated, GError **error)
{
    for (; call->name; call++) {
        enum seccomp_fate fate =
            seccomp_worst_fate(filter->steps, filter->length, AUDIT_ARCH_X86_64, call->number);
        if (fate > tolerated)
            return inject_fail(error, INJECT_REFUSED,
                               "process %d has a seccomp filter that could %s %s, which this needs",
                               filter->pid, fate == FATE_MAY_KILL ? "kill it for" : "deny it",
                               call->name);
    }
    return true;
}

bool filters_check(const struct task *task, const struct inject_system_call *system_calls,
                   GError **error)
{
    struct filter filter = {.pid = task->pid};
    for (long index = 0; task->seccomp_mode; index++) {
        filter.length = ptrace(PTRACE_SECCOMP_GET_FILTER, task->tid, index, filter.steps);
        if (filter.length < 0 && errno == ENOENT && index > 0)
            break;
        if (filter.length < 0 && errno == ESRCH)
            return inject_fail(error, INJECT_GONE, "process %d has ended", task->pid);
        if (filter.length < 0)
            return inject_fail(error, INJECT_REFUSED,
                               "process %d has a seccomp filter, which could kill it for a call. "
                               "Reading it takes CAP_SYS_ADMIN, outside any container: %s",
                               task->pid, g_strerror(errno));
        if (!check_calls(&filter, system_calls, FATE_MAY_FAIL, error) ||
            !check_calls(&filter, MAY_FAIL, FATE_MAY_FAIL, error) ||
            !check_calls(&filter, VITAL, FATE_ALLOWED, error))
            return false;
    }
    return true;
}
