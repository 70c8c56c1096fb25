// For jemalloc: keeps 64 MiB in rows, while 300 MB in blocks from malloc come and go. Modes:
// at_once and batches, in which they go back through sdallocx, as protobuf and BoringSSL do it; and
// free.
#include "figures.h"

enum { BLOCK_BYTES = 1000, BLOCKS = 300000, BATCH = 20000 };

extern void sdallocx(void *block, size_t bytes, int flags) __attribute__((weak));

int main(int argc, char **argv)
{
    MUST(argc > 1);
    static void *batch[BATCH];
    int count = is_mode(argv, "at_once") ? 1 : BATCH;
    MUST(sdallocx);
    load_table(64 * MIB);
    for (int done = 0; done < BLOCKS; done += count) {
        for (int i = 0; i < count; i++)
            batch[i] = filled_block(1, BLOCK_BYTES);
        for (int i = 0; i < count; i++)
            is_mode(argv, "free") ? free(batch[i]) : sdallocx(batch[i], BLOCK_BYTES, 0);
    }
}
