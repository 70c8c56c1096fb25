// Fills pages with blocks of one size, frees them all, and goes on to another size, so that the
// backend puts the same pages to new uses. Some blocks are aligned, or resized, among plain ones.
#include "tally.h"

enum { BLOCKS = 6000 };

static void *block_of(size_t bytes, unsigned number)
{
    if (number % 97 == 0)
        return got(memalign(64, bytes - bytes / 4), bytes - bytes / 4);
    if (number % 89 == 0)
        return got(realloc(given(got(malloc(8), 8)), bytes), bytes);
    return got(number % 2 ? malloc(bytes) : calloc(1, bytes), bytes);
}

static void exercise(void)
{
    static const size_t sizes[] = {48, 2000, 8, 208, 5000, 16, 2032, 400, 2048, 112};
    static unsigned turns;
    void *blocks[BLOCKS];
    size_t bytes = sizes[ADD(turns, 1) % (sizeof sizes / sizeof *sizes)];
    for (unsigned i = 0; i < BLOCKS; i++)
        blocks[i] = block_of(bytes, i);
    for (unsigned i = 0; i < BLOCKS; i++)
        free(given(blocks[i * 7 % BLOCKS]));
}

int main(int argc, char **argv)
{
    MUST(argc == 2);
    return run_and_print(exercise, argv[1]);
}
