#include "collect/ending.h"

#include "wire/less.h"

#include <sys/wait.h>

// A process lets go of its trace a moment before it can be waited for, and also when it execs.
enum { ATTEMPTS = 500, RETRY_US = 2000 };

static bool is_in_our_namespace(const struct wire_process *process)
{
    struct stat ours;
    return stat("/proc/self/ns/pid", &ours) == 0 && ours.st_ino == process->pid_namespace;
}

static bool await_end(pid_t pid, siginfo_t *end)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        end->si_pid = 0;
        if (waitid(P_PID, pid, end, WEXITED | WNOHANG | WNOWAIT) != 0 || end->si_pid)
            break;
        g_usleep(RETRY_US);
    }
    return end->si_pid;
}

#define WRITE_FIELD(file, process, field)                             \
    trace_file_write(file, &(process)->field, sizeof(process)->field, \
                     offsetof(struct wire_header, process.field), NULL)

void ending_record(struct trace_file *file)
{
    struct wire_process *process = &file->header.process;
    siginfo_t end;
    if (!trace_file_refresh(file, NULL) || file->state != TRACE_UNFINISHED ||
        !is_in_our_namespace(process) || !await_end((pid_t)process->pid, &end))
        return;
    if (end.si_code == CLD_EXITED) {
        process->exit_status = end.si_status;
        process->end_ns = wire_less(trace_clock_ns(), process->start_monotonic_ns);
        process->state = WIRE_EXITED;
        if (WRITE_FIELD(file, process, exit_status) && WRITE_FIELD(file, process, end_ns))
            WRITE_FIELD(file, process, state);
    } else if (file->header.version > 1) {
        process->end_signal = end.si_status;
        WRITE_FIELD(file, process, end_signal);
    }
}
