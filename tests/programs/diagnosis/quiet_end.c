// Loads 64 MiB below a block that stays, frees it, and then takes no part in the trace for three
// seconds before it exits. With "prompt" it idles first, and exits right after the frees.
#include "fast_clock.h"

enum { ROWS = 16384, ROW_BYTES = 4088, QUIET_MS = 3000 };

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    start_fast_clock();
    void **rows = table_of(ROWS);
    for (int i = 0; i < ROWS; i++)
        rows[i] = filled_block(1, ROW_BYTES);
    keep(filled_block(1, ROW_BYTES));
    pass_ms(MINUTE_MS);
    for (int i = 0; i < ROWS; i++)
        free(rows[i]);
    ADD(skipped_ms, option("prompt") ? 0 : QUIET_MS);
    return 0;
}
