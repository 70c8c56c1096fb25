// Sixty days of a server at 40 MiB, with a batch of 150 MiB on day 1 and an incident of 100 MiB on
// day 20, between the marks "incident" and "over". An hour later comes a lesser one of 50 MiB,
// between "lesser" and "done", which is the peak of no stretch that is still kept.
#include "fast_clock.h"

enum { DAYS = 60, STEPS_A_DAY = 48, BLOCK_BYTES = 65536 - 8, BLOCKS_A_MIB = 16 };

static void swell(const char *first_mark, int mib, const char *last_mark)
{
    static void *blocks[150 * BLOCKS_A_MIB];
    malltrace_mark(first_mark);
    for (int i = 0; i < mib * BLOCKS_A_MIB; i++) {
        blocks[i] = filled_block(1, BLOCK_BYTES);
        pass_ms(20);
    }
    for (int i = 0; i < 5; i++)
        pass_ms(MINUTE_MS / 5);
    for (int i = 0; i < mib * BLOCKS_A_MIB; i++)
        free(blocks[i]);
    malloc_trim(0);
    pass_ms(1000);
    malltrace_mark(last_mark);
}

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    start_fast_clock();
    for (int i = 0; i < 40 * BLOCKS_A_MIB; i++)
        keep(filled_block(1, BLOCK_BYTES));
    for (int step = 0; step < DAYS * STEPS_A_DAY; step++) {
        pass_ms(DAY_MS / STEPS_A_DAY);
        if (step == STEPS_A_DAY)
            swell("batch", 150, "batched");
        if (step == 20 * STEPS_A_DAY)
            swell("incident", 100, "over");
        if (step == 20 * STEPS_A_DAY + 2)
            swell("lesser", 50, "done");
    }
    return 0;
}
