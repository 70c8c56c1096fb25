// Six threads in turn replace every block of one 24 MiB cache.
// With "apart", each fills a cache of its own, so all that memory is in use. With "large" the
// blocks are of 1 MiB, and with "drain" the cache is emptied at the end. With "tops" nothing holds
// up the top of every other arena.
#include "scene.h"

enum { CACHE_BYTES = 3100 * 8119, THREADS = 6 };

static void **cache;
static size_t block_bytes, blocks;

SITE static void *my_malloc(size_t bytes)
{
    return memset(malloc(bytes), 1, bytes);
}

SITE static void read_block(void **place)
{
    free(*place);
    *place = my_malloc(block_bytes);
}

SITE static void scan_table(void)
{
    if (option("apart"))
        cache = table_of(blocks);
    for (size_t i = 0; i < blocks; i++)
        read_block(&cache[i]);
    static int turn;
    if (!option("tops") || turn++ % 2)
        keep(filled_block(1, 2000)); // the connection's state, at the top of the arena
}

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    if (option("large") || option("tops"))
        free(my_malloc(16 * MIB)); // raises glibc's thresholds
    block_bytes = option("large") ? MIB : 8119;
    blocks = CACHE_BYTES / block_bytes;
    cache = table_of(blocks);
    threads_in_turn(THREADS, scan_table);
    for (size_t i = 0; option("drain") && i < blocks; i++)
        free(cache[i]);
    return hold_still();
}
