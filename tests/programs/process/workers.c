// A prefork server. It does what its arguments say, in order, and then prints the most bytes that
// it saw in use on the file system of MALLTRACE_DIR.
//   retire N     starts N workers in turn, and ends each with SIGTERM
//   victim MIB   kills a worker that has allocated that much, and prints "victim PID"
//   idle N       starts N workers, which wait
//   busy N       has each waiting worker run N threads at once
#include "host.h"
#include "process/meeting.h"

#include <sys/statvfs.h>

enum { MOST_WAITING = 4096, INHERITED_BLOCKS = 2000 };

static pid_t waiting[MOST_WAITING];
static int waiting_count, orders[2], answers[2];
static size_t most_used_bytes;

static void note_use(void)
{
    struct statvfs space;
    MUST(statvfs(getenv("MALLTRACE_DIR"), &space) == 0);
    size_t bytes = (space.f_blocks - space.f_bfree) * space.f_frsize;
    most_used_bytes = bytes > most_used_bytes ? bytes : most_used_bytes;
}

static void await_answer(void)
{
    char byte;
    MUST(read(answers[0], &byte, 1) == 1);
    note_use();
}

static _Noreturn void work(size_t bytes)
{
    int threads;
    for (size_t done = 0; done < bytes; done += 16 * KIB)
        filled_block('w', 16 * KIB);
    close(orders[1]);
    MUST(write(answers[1], "", 1) == 1);
    if (read(orders[0], &threads, sizeof threads) == sizeof threads) {
        run_threads(threads, 10, 64 * KIB);
        MUST(write(answers[1], "", 1) == 1);
        pause();
    }
    _exit(0);
}

static pid_t start_worker(size_t bytes)
{
    pid_t worker = must_fork();
    if (worker == 0)
        work(bytes);
    await_answer();
    return worker;
}

static pid_t end_worker(pid_t worker, int signal_number)
{
    MUST(kill(worker, signal_number) == 0 && waitpid(worker, NULL, 0) == worker);
    return worker;
}

static void take_step(const char *step, int count)
{
    if (!strcmp(step, "victim"))
        printf("victim %d\n", end_worker(start_worker(count * MIB), SIGKILL));
    for (int i = 0; i < count && !strcmp(step, "retire"); i++)
        end_worker(start_worker(64 * KIB), SIGTERM);
    for (int i = 0; i < count && !strcmp(step, "idle"); i++)
        waiting[waiting_count++] = start_worker(0);
    for (int i = 0; i < waiting_count && !strcmp(step, "busy"); i++)
        MUST(write(orders[1], &count, sizeof count) == sizeof count);
    for (int i = 0; i < waiting_count && !strcmp(step, "busy"); i++)
        await_answer();
}

int main(int argc, char **argv)
{
    MUST(pipe(orders) == 0 && pipe(answers) == 0);
    for (int i = 0; i < INHERITED_BLOCKS; i++)
        filled_block('p', KIB);
    for (int i = 1; i + 1 < argc; i += 2)
        take_step(argv[i], atoi(argv[i + 1]));
    while (waiting_count)
        end_worker(waiting[--waiting_count], SIGTERM);
    printf("used %zu\n", most_used_bytes);
    return 0;
}
