// Allocates, fills and frees one block of 256 MiB, 16 times. With an argument, realloc shrinks
// each block first.
//
// What a page fault costs differs tenfold between machines. A child that shares the memory takes
// the faults on its own account, so that giving the pages back is most of this process's CPU time.
#include "host.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { ROUNDS = 16, BLOCK_MIB = 256 };

static int fill(void *block)
{
    memset(block, 1, BLOCK_MIB * MIB);
    return 0;
}

__attribute__((noipa)) static void drop_block(void *block, bool shrinks)
{
    free(shrinks ? realloc(block, 1) : block);
}

int main(int argc, char **argv)
{
    (void)argv;
    static _Alignas(16) char stack[64 * KIB];
    MUST(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        void *block = malloc(BLOCK_MIB * MIB);
        MUST(block);
        pid_t child = clone(fill, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, block);
        MUST(child > 0 && waitpid(child, NULL, 0) == child);
        drop_block(block, argc > 1);
    }
    return 0;
}
