// Loads 64 MiB and frees it, four times, with 4 s between the rounds, and then is idle for 3 s.
// With "busy" it works on between the rounds, as in the dips of one burst of load.
#include "fast_clock.h"

enum { ROWS = 16384, ROW_BYTES = 4088, ROUNDS = 4 };

SITE static void load_rows(void **rows)
{
    for (int i = 0; i < ROWS; i++)
        rows[i] = filled_block(1, ROW_BYTES);
}

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    start_fast_clock();
    void **rows = table_of(ROWS);
    for (int round = 1; round <= ROUNDS; round++) {
        load_rows(rows);
        if (round == 1)
            keep(filled_block(1, 100 * KIB));
        pass_ms(1000);
        for (int i = 0; i < ROWS; i++)
            free(rows[i]);
        int pauses = option("busy") ? 12 : 1;
        for (int i = 0; round < ROUNDS && i < pauses; i++)
            pass_ms(4000 / pauses);
    }
    pass_ms(3000);
    return 0;
}
