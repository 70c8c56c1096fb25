// Drops its privileges; then eight threads in turn each load 38 MiB. Modes: stranded, in which each
// frees all but its last block; and kept. With a further argument it stays until its input ends.
#include "figures.h"

enum { THREADS = 8, BLOCKS = 10000, BLOCK_BYTES = 4000, NOBODY = 65534 };

static int loaded;

static void *load(void *keeps)
{
    static void *blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = filled_block(1, BLOCK_BYTES);
    for (int i = 0; i < BLOCKS - 1 && !keeps; i++)
        free(blocks[i]);
    ADD(loaded, 1);
    for (;;)
        pause();
    return NULL;
}

int main(int argc, char **argv)
{
    MUST(argc > 1);
    MUST(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    for (int i = 0; i < THREADS; i++) {
        start(load, is_mode(argv, "kept") ? argv : NULL);
        while (LOAD(loaded) <= i)
            usleep(1000);
    }
    serve(30);
    if (argc > 2) {
        dprintf(STDOUT_FILENO, "rss %ld\n", status_field("VmRSS:") * 1024);
        getchar();
    }
}
