// A pool of six threads, each of which fills two thirds of a 24 MiB buffer, frees it and goes idle.
// An earlier thread has raised glibc's mmap threshold, so the buffers stay resident in the arenas.
#include "host.h"

enum { THREADS = 6 };

static pthread_barrier_t all_there;
static void *volatile escaped;

static void *warm_up(void *unused)
{
    escaped = calloc(1, 30 * MIB);
    free(escaped);
    return unused;
}

static void *serve(void *unused)
{
    char *buffer = escaped = malloc(24 * MIB);
    MUST(buffer);
    memset(buffer, 1, 16 * MIB);
    pthread_barrier_wait(&all_there);
    pthread_barrier_wait(&all_there);
    free(buffer);
    pthread_barrier_wait(&all_there);
    for (;;)
        pause();
    return unused;
}

int main(void)
{
    join(start(warm_up, NULL));
    pthread_barrier_init(&all_there, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        start(serve, NULL);
    pthread_barrier_wait(&all_there);
    churn_for(50);
    pthread_barrier_wait(&all_there);
    pthread_barrier_wait(&all_there);
    churn_for(200);
    puts("idle");
    fflush(stdout);
    pause();
}
