// Each number on its input is so many MiB more to keep, taken at 10 MiB a second. "block" instead
// fills one block of 600 MiB at once, and after "slowly" it takes 2.5 MiB a second.
#include "memory/scene.h"

SITE static void fill_table(void)
{
    for (int i = 0; i < 32; i++)
        keep(filled_block(1, 32 * KIB - 8));
}

int main(void)
{
    char word[16];
    unsigned pause_us = 100000;
    dprintf(STDOUT_FILENO, "ready %d\n", getpid());
    for (int done = 1; scanf("%15s", word) == 1; done++) {
        if (strcmp(word, "block") == 0)
            keep(filled_block(1, 600 * MIB));
        if (strcmp(word, "slowly") == 0)
            pause_us = 400000;
        for (int mib = atoi(word); mib > 0; mib--, usleep(pause_us))
            fill_table();
        dprintf(STDOUT_FILENO, "done %d.\n", done);
    }
    return 0;
}
