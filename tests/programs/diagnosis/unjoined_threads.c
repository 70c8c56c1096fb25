// For a minute, starts threads that finish at once and are never joined, so that each leaves its
// stack behind. With "detach" they leave nothing; with "stay" they never finish.
#include "fast_clock.h"

enum { THREADS = 600, USED_BYTES = 96 * 1024 };

static sem_t has_played;

static void *play(void *unused)
{
    // glibc keeps this at the top of the stack, which is the part that a finished thread keeps.
    static __thread char samples[USED_BYTES];
    memset(samples, 1, sizeof samples);
    sem_post(&has_played);
    while (option("stay"))
        pause();
    return unused;
}

SITE static void start_player(void)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, play, NULL) == 0);
    MUST(!option("detach") || pthread_detach(thread) == 0);
    MUST(sem_wait(&has_played) == 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    start_fast_clock();
    sem_init(&has_played, 0, 0);
    for (int i = 0; i < THREADS; i++) {
        start_player();
        pass_ms(MINUTE_MS / THREADS);
    }
    return 0;
}
