#include "collect/attach/timer.h"

#include "collect/attach/attach.h"
#include "inject/target.h"
#include "trace/file.h"
#include "wire/less.h"

#include <fcntl.h>
#include <unistd.h>

// It leaves within a step of the process's end, or of another detach.
enum { STEP_US = 200000 };

// A process that has no thread to lend, or is stopped, is asked again for a few minutes.
enum { MOST_TRIES = 100, RETRY_US = 1000000 };

// Whoever reads the command's output waits for every descriptor of it to be closed.
static void leave_terminal(int kept_fd)
{
    setsid();
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fd != kept_fd)
            dup2(null, fd);
    (void)!chdir("/");
}

static bool is_worth_retrying(pid_t pid, uint64_t start_ns)
{
    g_autoptr(GError) error = NULL;
    struct attach_result result;
    attach_undo(pid, start_ns, &result, &error);
    attach_result_clear(&result);
    return g_error_matches(error, INJECT_ERROR, INJECT_BUSY);
}

static void wait_and_detach(pid_t pid, const struct trace_file *file, uint64_t duration_ns)
{
    uint64_t start_ns = file->header.process.start_monotonic_ns, left_ns;
    while ((left_ns = wire_less(start_ns + duration_ns, trace_clock_ns())) &&
           trace_file_is_held(file))
        g_usleep(MIN(left_ns / 1000 + 1, STEP_US));
    for (int tries = 0;
         tries < MOST_TRIES && trace_file_is_held(file) && is_worth_retrying(pid, start_ns);
         tries++)
        g_usleep(RETRY_US);
}

bool timer_start(pid_t pid, const char *path, uint64_t duration_ns, GError **error)
{
    g_autoptr(TraceFile) file = trace_file_open(path, TRACE_READ, error);
    pid_t child = file ? fork() : -1;
    if (child == 0) {
        leave_terminal(file->fd);
        wait_and_detach(pid, file, duration_ns);
        _exit(0);
    }
    return child > 0 || (file && trace_fail_errno(error, "cannot start the process that detaches"));
}
