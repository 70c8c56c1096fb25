#include "inject/x86_64/tracee.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

// A trim of many GiB takes seconds. dlopen may wait as long for the loader's lock.
#define PATIENCE_US (60 * G_TIME_SPAN_SECOND)
#define PATIENCE_WHEN_ENDING_US G_TIME_SPAN_SECOND

enum { SYSTEM_CALL_TRAP = SIGTRAP | 0x80 };

// Without this option, a tool that died at a system call's stop would leave a real SIGTRAP behind.
bool tracee_seize(struct tracee *tracee)
{
    tracee->stop = STOP_OVERDUE;
    tracee->signal = 0;
    return ptrace(PTRACE_SEIZE, tracee->task.tid, NULL, (long)PTRACE_O_TRACESYSGOOD) == 0;
}

static bool user_wants_an_end(void)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM);
}

// SIGCHLD only shortens the wait: it never comes if our parent left it ignored.
static void doze(void)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = 10000000});
}

static enum stop_kind kind_of(const siginfo_t *news)
{
    if (news->si_code != CLD_TRAPPED)
        return STOP_GONE;
    if (news->si_status >> 8 == PTRACE_EVENT_STOP)
        return (news->si_status & 0xff) == SIGTRAP ? STOP_INTERRUPT : STOP_GROUP;
    return news->si_status == SYSTEM_CALL_TRAP ? STOP_SYSTEM_CALL : STOP_SIGNAL;
}

// WNOWAIT leaves a signal with the thread, which then still gets it if the tool dies.
static enum stop_kind await(struct tracee *tracee)
{
    pid_t tid = tracee->task.tid;
    siginfo_t news = {0};
    tracee->signal = 0;
    for (gint64 start = g_get_monotonic_time();; doze()) {
        if (waitid(P_PID, tid, &news, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0)
            return tracee->stop = STOP_GONE;
        if (news.si_pid && kind_of(&news) == STOP_GONE) {
            waitpid(tid, NULL, __WALL);
            return tracee->stop = STOP_GONE;
        }
        // This fails if SIGKILL has ended the stop, and the thread's end comes next.
        if (news.si_pid && ptrace(PTRACE_GETREGS, tid, NULL, &tracee->registers) == 0)
            break;
        if (g_get_monotonic_time() - start >
            (user_wants_an_end() ? PATIENCE_WHEN_ENDING_US : PATIENCE_US))
            return tracee->stop = STOP_OVERDUE;
    }
    tracee->stop = kind_of(&news);
    tracee->signal = tracee->stop == STOP_SIGNAL ? news.si_status : 0;
    return tracee->stop;
}

enum stop_kind tracee_run(struct tracee *tracee)
{
    ptrace(PTRACE_CONT, tracee->task.tid, NULL, (long)tracee->signal);
    return await(tracee);
}

enum stop_kind tracee_run_to_system_call(struct tracee *tracee)
{
    ptrace(PTRACE_SYSCALL, tracee->task.tid, NULL, (long)tracee->signal);
    return await(tracee);
}

// A thread that is in another stop comes to this one before it runs an instruction.
enum stop_kind tracee_interrupt(struct tracee *tracee)
{
    ptrace(PTRACE_INTERRUPT, tracee->task.tid, NULL, NULL);
    return tracee->stop == STOP_OVERDUE ? await(tracee) : tracee_run(tracee);
}

bool tracee_set_registers(struct tracee *tracee, const struct user_regs_struct *registers)
{
    tracee->registers = *registers;
    return ptrace(PTRACE_SETREGS, tracee->task.tid, NULL, registers) == 0;
}

bool tracee_get_mask(const struct tracee *tracee, uint64_t *mask)
{
    return ptrace(PTRACE_GETSIGMASK, tracee->task.tid, sizeof *mask, mask) == 0;
}

bool tracee_set_mask(const struct tracee *tracee, uint64_t mask)
{
    return ptrace(PTRACE_SETSIGMASK, tracee->task.tid, sizeof mask, &mask) == 0;
}

// A thread that will not stop is let go when the tool exits.
void tracee_release(struct tracee *tracee)
{
    if (tracee->stop == STOP_OVERDUE)
        tracee_interrupt(tracee);
    if (tracee->stop != STOP_GONE && tracee->stop != STOP_OVERDUE &&
        ptrace(PTRACE_DETACH, tracee->task.tid, NULL, (long)tracee->signal) != 0)
        await(tracee); // it was killed, and its parent learns of that only after we have
}
