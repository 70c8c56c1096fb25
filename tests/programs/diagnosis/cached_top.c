// Loads 96 MiB of rows and frees them from the last to the first, so that glibc's cache takes the
// ones at the top of the heap. "tiny" makes those few small enough for a fast bin, "thread" does it
// all in another arena, and "survivor" leaves a live block above them.
#include "memory/scene.h"

enum { ROWS = 140000, ROW_BYTES = 700, TINY_ROWS = 5, TINY_BYTES = 40 };

SITE static void load_rows(void **rows)
{
    for (int i = 0; i < ROWS; i++)
        rows[i] = filled_block(1, option("tiny") && i >= ROWS - TINY_ROWS ? TINY_BYTES : ROW_BYTES);
}

static void work(void)
{
    void **rows = table_of(ROWS);
    load_rows(rows);
    if (option("survivor"))
        keep(filled_block(1, ROW_BYTES));
    malltrace_mark("loaded");
    for (int i = ROWS; i-- > 0;)
        free(rows[i]);
}

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    if (option("thread"))
        threads_in_turn(1, work);
    else
        work();
    return hold_still();
}
