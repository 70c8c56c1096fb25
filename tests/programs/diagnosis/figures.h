// What the hosts of test_true_figures.py share.
#pragma once

#include "host.h"

#define OWN_FRAME __attribute__((noinline, noclone))

static inline bool is_mode(char **argv, const char *mode)
{
    return strcmp(argv[1], mode) == 0;
}

// The data that a server keeps, in blocks that no allocator rounds up by much.
static OWN_FRAME __attribute__((unused)) void load_table(size_t bytes)
{
    enum { ROW_BYTES = 2040 };
    for (size_t i = 0; i < bytes / ROW_BYTES; i++)
        filled_block(1, ROW_BYTES);
}

// A light load, which gives the tracer its turns. It counts rounds, since it may get little time.
static inline void serve(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        for (int request = 0; request < 8; request++)
            free(filled_block(1, 30000));
        usleep(10000);
    }
}

static inline char *reserve(size_t bytes)
{
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    MUST(start != MAP_FAILED);
    madvise(start, bytes, MADV_NOHUGEPAGE);
    return start;
}

static inline void touch(volatile char *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 4 * KIB)
        start[at] = 1;
}
