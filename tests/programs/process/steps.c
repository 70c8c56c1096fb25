// Does what its arguments say, in order:
//   keep N     allocates N blocks of 10,000 bytes      release    frees the kept blocks
//   churn      allocates and frees for 50 ms           threads N  runs N threads at once
//   pause      prints "paused N", then reads a line    chdir DIR
//   fork, _Fork   the child does the rest, and the parent exits with its status
//   children N    forks N children in turn, each of which exits at once
//   vfork      a child fails to exec, and calls _exit  exec       runs itself for the rest
//   exec-fails, _exit N, exit N, kill
#include "host.h"
#include "process/meeting.h"

enum { BLOCK_BYTES = 10000 };

static void *kept[100000];
static int kept_count;

static void continue_in_child(pid_t child)
{
    int status;
    MUST(child >= 0);
    if (child == 0)
        return;
    MUST(waitpid(child, &status, 0) == child);
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static void run_children(int count)
{
    while (count--) {
        pid_t child = must_fork();
        if (child == 0) {
            free(filled_block('c', BLOCK_BYTES));
            _exit(0);
        }
        expect_child(child, 0, "a child");
    }
}

static void fail_to_exec(void)
{
    MUST(execl("/missing", "missing", (char *)NULL) < 0);
}

static void run_vfork(void)
{
    pid_t child = vfork();
    if (child == 0) {
        execl("/missing", "missing", (char *)NULL);
        _exit(127);
    }
    expect_child(child, 127, "the vfork child");
}

static void pause_for_line(void)
{
    static int pauses;
    char text[32];
    int length = snprintf(text, sizeof text, "paused %d\n", ++pauses);
    MUST(write(STDOUT_FILENO, text, length) == length && read(STDIN_FILENO, text, 1) >= 0);
}

static bool step_with_value(const char *step, const char *value)
{
    if (!strcmp(step, "keep"))
        for (int i = atoi(value); i > 0; i--)
            kept[kept_count++] = filled_block('k', BLOCK_BYTES);
    else if (!strcmp(step, "threads"))
        run_threads(atoi(value), 100, 256 * KIB);
    else if (!strcmp(step, "children"))
        run_children(atoi(value));
    else if (!strcmp(step, "chdir"))
        MUST(chdir(value) == 0);
    else if (!strcmp(step, "_exit"))
        _exit(atoi(value));
    else if (!strcmp(step, "exit"))
        exit(atoi(value));
    else
        return false;
    return true;
}

static void plain_step(const char *step)
{
    if (!strcmp(step, "release"))
        while (kept_count)
            check_and_free(kept[--kept_count], 'k', BLOCK_BYTES);
    else if (!strcmp(step, "churn"))
        churn_for(50);
    else if (!strcmp(step, "pause"))
        pause_for_line();
    else if (!strcmp(step, "fork"))
        continue_in_child(fork());
    else if (!strcmp(step, "_Fork"))
        continue_in_child(_Fork());
    else if (!strcmp(step, "vfork"))
        run_vfork();
    else if (!strcmp(step, "exec-fails"))
        fail_to_exec();
    else if (!strcmp(step, "kill"))
        raise(SIGKILL);
    else
        fail(__func__, "unknown step %s", step);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "exec")) {
            argv[i] = argv[0];
            MUST(execv(argv[0], argv + i) == 0);
        }
        if (i + 1 < argc && step_with_value(argv[i], argv[i + 1]))
            i++;
        else
            plain_step(argv[i]);
    }
    return 0;
}
