// Each number on its input is so many MiB more to keep, taken at 10 MiB a second. "block" instead
// fills one block of 600 MiB at once.
#include "memory/scene.h"

SITE static void fill_table(void)
{
    for (int i = 0; i < 32; i++)
        keep(filled_block(1, 32 * KIB - 8));
}

int main(void)
{
    char word[16];
    dprintf(STDOUT_FILENO, "ready %d\n", getpid());
    for (int done = 1; scanf("%15s", word) == 1; done++) {
        if (strcmp(word, "block") == 0)
            keep(filled_block(1, 600 * MIB));
        for (int mib = atoi(word); mib > 0; mib--, usleep(100000))
            fill_table();
        dprintf(STDOUT_FILENO, "done %d.\n", done);
    }
    return 0;
}
