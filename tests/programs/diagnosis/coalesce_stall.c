// Leaves tcmalloc's heap in short free spans and asks for long ones. Before it grows past another
// 128 MiB, tcmalloc gives every free span back in one malloc, hoping to join them. With "fitting"
// the later blocks fit the spans.
#include "memory/scene.h"

enum { PIECES = 6000, PIECE_BYTES = 264 << 10, BATCHES = 10, BATCH_BYTES = 16 << 20 };

SITE static void start_batch(void)
{
    keep(malloc(option("fitting") ? PIECE_BYTES : BATCH_BYTES));
}

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    void **pieces = table_of(PIECES);
    for (int i = 0; i < PIECES; i++)
        pieces[i] = filled_block(1, PIECE_BYTES);
    for (int i = 0; i < PIECES; i++)
        if (i % 8)
            free(pieces[i]);
    for (int i = 0; i < BATCHES; i++)
        start_batch();
    return hold_still();
}
