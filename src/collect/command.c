#include "collect/command.h"

#include "proc/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static const int FORWARDED[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

// What this process changes for itself before the fork, and the command must not inherit.
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

static int take_over_signals(struct inheritance *inheritance)
{
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(FORWARDED); i++)
        sigaddset(&taken, FORWARDED[i]);
    sigprocmask(SIG_BLOCK, &taken, &inheritance->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance->on_child);
    return signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
}

static _Noreturn void become(char **argv, char **environment, const struct inheritance *inheritance,
                             int report)
{
    sigaction(SIGCHLD, &inheritance->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
    execvpe(argv[0], argv, environment);
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0 ? 126 : 127);
}

// The command's pipes must close when it closes them. Each running trace takes a descriptor, and a
// full disk or a closed stderr must not end the collector.
static void step_aside(void)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    if (nothing > STDERR_FILENO)
        close(nothing);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)signal(SIGPIPE, SIG_IGN);
}

bool command_start(struct command *command, char **argv, char **environment, GError **error)
{
    struct inheritance inheritance;
    int report[2], cause;
    *command = (struct command){.signals = take_over_signals(&inheritance)};
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (command->signals < 0 || pipe2(report, O_CLOEXEC) != 0 || (command->pid = fork()) < 0)
        return trace_fail_errno(error, "cannot run %s", argv[0]);
    if (command->pid == 0)
        become(argv, environment, &inheritance, report[1]);
    close(report[1]);
    bool failed = read(report[0], &cause, sizeof cause) == sizeof cause;
    close(report[0]);
    if (failed) {
        waitpid(command->pid, NULL, 0);
        errno = cause;
        return trace_fail_errno(error, "cannot run %s", argv[0]);
    }
    step_aside();
    return true;
}

// A child's pid stays its own until it is reaped, so no other process can be hit.
static void signal_adopted(int number)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)g_ascii_strtoull(name, NULL, 10);
        struct proc_status status;
        if (pid > 0 && proc_read_status(pid, &status, NULL) && status.parent_pid == getpid())
            kill(pid, number);
    }
}

// The terminal signals the whole foreground group, so the command has those signals already. The
// exception is a hangup, which goes to the session's leader alone.
static void pass_on(struct command *command, const struct signalfd_siginfo *received)
{
    int number = (int)received->ssi_signo;
    bool from_terminal = received->ssi_code == SI_KERNEL && number != SIGALRM;
    bool delivered = from_terminal && !(number == SIGHUP && getsid(0) == getpid());
    command->interrupted |= from_terminal;
    if (command->ended && from_terminal)
        command->let_go = true;
    else if (command->ended)
        signal_adopted(number);
    else if (!delivered)
        kill(command->pid, number);
}

static void reap(struct command *command, void (*before_reaping)(void *), void *context)
{
    siginfo_t end;
    int result;
    while (end.si_pid = 0,
           (result = waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT)) == 0 && end.si_pid) {
        int status;
        before_reaping(context);
        if (waitpid(end.si_pid, &status, 0) == command->pid && !command->ended) {
            command->ended = true;
            command->wait_status = status;
        }
    }
    command->all_ended = result < 0 && errno == ECHILD;
}

void command_wait(struct command *command, int timeout_ms, void (*before_reaping)(void *),
                  void *context)
{
    poll(&(struct pollfd){.fd = command->signals, .events = POLLIN}, 1, timeout_ms);
    struct signalfd_siginfo received;
    while (read(command->signals, &received, sizeof received) == sizeof received)
        if (received.ssi_signo == SIGCHLD)
            reap(command, before_reaping, context);
        else
            pass_on(command, &received);
}
