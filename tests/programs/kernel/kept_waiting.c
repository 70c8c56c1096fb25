// Frees a mapped block while a timer's handler keeps the thread off the processor for 0.3 s, which
// to a tracer is the same as waiting for a core. The timer is set again until it has gone off
// between the block's unmapping and the end of the free.
#include "host.h"

#include <sys/time.h>

enum { BLOCK_BYTES = 64 << 20, WAIT_US = 300000 };

static char *volatile block;
static volatile bool has_waited;

static void wait_if_unmapped(int signal)
{
    (void)signal;
    int saved_errno = errno;
    if (block && msync(block - (uintptr_t)block % getpagesize(), 1, MS_ASYNC) != 0) {
        has_waited = true;
        block = NULL;
        usleep(WAIT_US);
    }
    errno = saved_errno;
}

int main(void)
{
    struct sigaction action = {.sa_handler = wait_if_unmapped, .sa_flags = SA_RESTART};
    MUST(sigaction(SIGALRM, &action, NULL) == 0);
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL) == 0);
    while (!has_waited) {
        block = filled_block(1, BLOCK_BYTES);
        free(block);
        block = NULL;
    }
    return 0;
}
