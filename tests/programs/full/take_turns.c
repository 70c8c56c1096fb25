// take_turns stay|leave|mallopt: six threads refill one 24 MiB cache in turn, each leaving a few
// blocks of its own in it. If they stay, glibc keeps the cache's size in each one's arena. If they
// leave, the next thread takes the arena over. With "mallopt" they stay, and share one arena.
#include "host.h"

#include <malloc.h>
#include <semaphore.h>

enum { THREADS = 6, BLOCKS = 3072, BLOCK_BYTES = 8192 };

static void *cache[BLOCKS];
static void *volatile pinned;
static sem_t filled;
static bool stay;

static void *refill(void *unused)
{
    for (int i = 0; i < BLOCKS; i++) {
        free(cache[i]);
        cache[i] = filled_block(1, BLOCK_BYTES);
        if (i % 256 == 255)
            pinned = filled_block(2, BLOCK_BYTES);
    }
    sem_post(&filled);
    while (stay)
        pause();
    return unused;
}

int main(int argc, char **argv)
{
    stay = argc > 1 && strcmp(argv[1], "leave") != 0;
    if (stay && strcmp(argv[1], "mallopt") == 0)
        mallopt(M_ARENA_MAX, 1);
    sem_init(&filled, 0, 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread = start(refill, NULL);
        sem_wait(&filled);
        if (!stay)
            join(thread);
    }
    printf("%ld\n", status_field("VmHWM:") * 1024);
}
