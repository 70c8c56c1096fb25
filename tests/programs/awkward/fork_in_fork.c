// A master starts workers, and its signal handler starts more, also in the middle of a fork.
#include "host.h"
#include <dlfcn.h>
#include <sys/time.h>

enum { WORKERS = 50 };

static void start_worker(void)
{
    if (must_fork() == 0)
        _exit(0);
}

static void on_timer(int number)
{
    (void)number;
    start_worker();
}

int main(void)
{
    // jemalloc and tcmalloc hold their locks across a fork, so there the second waits for ever.
    bool may_nest = !dlsym(RTLD_DEFAULT, "mallctl") && !dlsym(RTLD_DEFAULT, "tc_version");
    sigaction(
        SIGALRM,
        &(struct sigaction){.sa_handler = may_nest ? on_timer : SIG_IGN, .sa_flags = SA_RESTART},
        NULL);
    void *ballast = filled_block(1, 16 * MIB); // makes each fork last
    for (int i = 0; i < WORKERS; i++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20 + 20 * i}, NULL);
        start_worker();
    }
    signal(SIGALRM, SIG_IGN);
    for (int status; wait(&status) > 0;)
        CHECK(status == 0, "a worker ended with status %#x", status);
    free(ballast);
    return 0;
}
