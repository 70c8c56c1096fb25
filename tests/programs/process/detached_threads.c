// Arguments: how many short threads to run, and how many others stay alive meanwhile. The short
// ones are detached and never use the heap, so their only calls are libc's frees after their key
// destructors.
#include "host.h"
#include <semaphore.h>

enum { AT_ONCE = 32 };

static sem_t go, done;

static void *pass(void *arg)
{
    sem_wait(&go);
    sem_post(&done);
    return arg;
}

static void *stay(void *arg)
{
    free(filled_block(1, 16));
    sem_post(&done);
    pause();
    return arg;
}

// On a busy machine any number of threads could otherwise be on their way out at once.
static void wait_for_threads(long most)
{
    while (status_field("Threads:") > most)
        sched_yield();
}

int main(int argc, char **argv)
{
    MUST(argc == 3 && sem_init(&go, 0, 0) == 0 && sem_init(&done, 0, 0) == 0);
    int staying = atoi(argv[2]);
    for (int i = 0; i < staying; i++) {
        start_with_stack(stay, NULL, 128 * KIB);
        sem_wait(&done);
    }
    for (int started = 0; started < atoi(argv[1]); started += AT_ONCE) {
        for (int i = 0; i < AT_ONCE; i++)
            pthread_detach(start_with_stack(pass, NULL, 8 * MIB));
        for (int i = 0; i < AT_ONCE; i++)
            sem_post(&go);
        for (int i = 0; i < AT_ONCE; i++)
            sem_wait(&done);
        wait_for_threads(1 + staying + AT_ONCE / 2);
    }
    return 0;
}
