// Maps a pool of 64 MiB and touches it bit by bit for ten minutes. Meanwhile it maps 48 MiB of
// segments, and keeps them; "shared" makes those shared memory. With "unmap" it keeps none, and
// with "untouched" it never writes to them.
#include "fast_clock.h"

enum { STEPS = 256, POOL_BYTES = 64 * MIB, SEGMENT_BYTES = 48 * MIB / STEPS };

static char *checked(void *mapping)
{
    MUST(mapping != MAP_FAILED);
    return mapping;
}

SITE static char *create_pool(void)
{
    return checked(
        mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

SITE static char *open_segment(void)
{
    int sharing = option("shared") ? MAP_SHARED : MAP_PRIVATE;
    return checked(
        mmap(NULL, SEGMENT_BYTES, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0));
}

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    start_fast_clock();
    char *pool = create_pool();
    for (size_t step = 0; step < STEPS; step++) {
        memset(pool + step * (POOL_BYTES / STEPS), 1, POOL_BYTES / STEPS);
        char *segment = open_segment();
        memset(segment, 1, option("untouched") ? 0 : SEGMENT_BYTES);
        MUST(!option("unmap") || munmap(segment, SEGMENT_BYTES) == 0);
        pass_ms(10 * MINUTE_MS / STEPS);
    }
    return 0;
}
