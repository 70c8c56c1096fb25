#include "inject/task.h"

#include <linux/seccomp.h>
#include <unistd.h>

static char *read_text(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

// What follows "\nNAME:\t", up to the line's end. The kernel escapes a newline in a thread's name.
static char *field(const char *status, const char *name)
{
    g_autofree char *label = g_strconcat("\n", name, ":\t", NULL);
    const char *found = strstr(status, label), *value = found ? found + strlen(label) : "";
    return g_strndup(value, strcspn(value, "\n"));
}

static uint64_t number(const char *status, const char *name, unsigned base)
{
    g_autofree char *value = field(status, name);
    return g_ascii_strtoull(value, NULL, base);
}

static pid_t innermost(const char *status, const char *name, pid_t outermost)
{
    g_autofree char *value = field(status, name);
    const char *last = strrchr(value, '\t');
    return last ? (pid_t)g_ascii_strtoull(last, NULL, 10) : outermost;
}

void task_parse(const char *status, struct task *task)
{
    g_autofree char *text = g_strconcat("\n", status, NULL);
    g_autofree char *name = field(text, "Name"), *state = field(text, "State");
    g_autofree char *features = field(text, "x86_Thread_features");
    *task = (struct task){
        .pid = (pid_t)number(text, "Tgid", 10),
        .tid = (pid_t)number(text, "Pid", 10),
        .tracer = (pid_t)number(text, "TracerPid", 10),
        .uid = number(text, "Uid", 10),
        .state = state[0],
        .seccomp_mode = (int)number(text, "Seccomp", 10),
        .seccomp_filters = number(text, "Seccomp_filters", 10),
        .has_shadow_stack = strstr(features, "shstk") != NULL,
        .caught_signals = number(text, "SigCgt", 16),
        .locked_bytes = number(text, "VmLck", 10) * 1024,
        .switches = number(text, "voluntary_ctxt_switches", 10),
    };
    task->own_pid = innermost(text, "NStgid", task->pid);
    task->own_tid = innermost(text, "NSpid", task->tid);
    g_strlcpy(task->name, name, sizeof task->name);
}

bool task_read(pid_t pid, pid_t tid, struct task *task)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/status", pid, tid);
    g_autofree char *status = read_text(path);
    task_parse(status, task);
    return task->tid != 0;
}

GArray *tasks_read(pid_t pid)
{
    GArray *tasks = g_array_new(false, false, sizeof(struct task));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    struct task task;
    for (const char *tid; directory && (tid = g_dir_read_name(directory));)
        if (task_read(pid, (pid_t)g_ascii_strtoull(tid, NULL, 10), &task) && task.state != 'Z')
            g_array_append_val(tasks, task);
    return tasks;
}

static bool fail_traced(const struct task *task, GError **error)
{
    struct task tracer;
    task_read(task->tracer, task->tracer, &tracer);
    return inject_fail(error, INJECT_BUSY, "process %d is being traced by %s (pid %d)", task->pid,
                       tracer.name, task->tracer);
}

bool task_check(const struct task *task, GError **error)
{
    if (task->tracer)
        return fail_traced(task, error);
    if (task->state == 'T' || task->state == 't')
        return inject_fail(error, INJECT_BUSY,
                           "process %d is stopped, and a stopped thread may hold a lock: "
                           "kill -CONT %d resumes it",
                           task->pid, task->pid);
    if (task->has_shadow_stack)
        return inject_fail(error, INJECT_REFUSED,
                           "process %d has shadow stacks, so a call from outside would kill it",
                           task->pid);
    if (task->seccomp_mode == SECCOMP_MODE_STRICT)
        return inject_fail(error, INJECT_REFUSED,
                           "process %d is in seccomp's strict mode, so a call would kill it",
                           task->pid);
    if (task->seccomp_mode && geteuid() != 0)
        return inject_fail(error, INJECT_REFUSED,
                           "process %d has a seccomp filter, which could kill it for a call. Only "
                           "root can read the filter to rule that out",
                           task->pid);
    return true;
}

// The threads of a frozen cgroup seem to be in their waits, but they sleep in the freezer.
bool task_check_thawed(pid_t pid, GError **error)
{
    static const char *const MOUNTS[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"};
    g_autofree char *path = g_strdup_printf("/proc/%d/cgroup", pid), *groups = read_text(path);
    const char *line = strstr(groups, "0::/");
    g_autofree char *group = line ? g_strndup(line + 3, strcspn(line + 3, "\n")) : NULL;
    for (size_t i = 0; group && i < G_N_ELEMENTS(MOUNTS); i++) {
        g_autofree char *file = g_build_filename(MOUNTS[i], group, "cgroup.events", NULL);
        g_autofree char *events = read_text(file);
        if (strstr(events, "frozen 1"))
            return inject_fail(error, INJECT_BUSY,
                               "process %d is frozen, as in a paused container: thaw it first",
                               pid);
    }
    return true;
}

bool task_fail_permission(pid_t pid, GError **error)
{
    enum { YAMA_FORBIDS_ALL = 3 };
    g_autofree char *setting = read_text("/proc/sys/kernel/yama/ptrace_scope");
    unsigned scope = g_ascii_strtoull(setting, NULL, 10);
    struct task task;
    task_read(pid, pid, &task);
    g_autofree char *why =
        scope >= YAMA_FORBIDS_ALL
            ? g_strdup("Yama forbids it until the next boot (kernel.yama.ptrace_scope is 3)")
        : geteuid() == 0
            ? g_strdup("root lacks CAP_SYS_PTRACE here, as in most containers, or a security "
                       "module forbids it. Run malltrace on the container's host")
        : task.uid != geteuid()
            ? g_strdup_printf("it is another user's (uid %u). Run malltrace as root", task.uid)
        : scope ? g_strdup_printf("Yama forbids it (kernel.yama.ptrace_scope is %u). Run malltrace "
                                  "as root",
                                  scope)
                : g_strdup("it has changed its user, or has privileges. Run malltrace as root");
    return inject_fail(error, INJECT_REFUSED, "no permission to act on process %d: %s", pid, why);
}
