// Relies on the edges of realloc, calloc and reallocarray, and fills blocks to malloc_usable_size.
#include "host.h"
#include <malloc.h>

#pragma GCC diagnostic ignored "-Wpragmas"        // older compilers lack some of the next
#pragma GCC diagnostic ignored "-Wuse-after-free" // a failed realloc keeps its block

#define REFUSED(call)                                  \
    (errno = 0, CHECK(!(call), "%s succeeded", #call), \
     CHECK(errno == ENOMEM, "%s set errno to %d", #call, errno))

static void zero_sizes(void)
{
    void *first = malloc(0), *second = calloc(0, 0), *third = realloc(NULL, 0);
    MUST(first && second && third && first != second && second != third && first != third);
    free(first);
    free(second);
    free(third);
    MUST(realloc(malloc(MIB), 0) == NULL);
    MUST(malloc_usable_size(NULL) == 0);
}

static void impossible_sizes(void)
{
    volatile size_t most = SIZE_MAX, half = SIZE_MAX / 2 + 2; // 2 * half wraps to 2
    void *block = filled_block('k', MIB);
    REFUSED(malloc(most));
    REFUSED(malloc(most - 8));
    REFUSED(realloc(block, most / 4));
    REFUSED(reallocarray(block, half, 2));
    // Not every allocator sets errno for these.
    MUST(!realloc(block, most - 8) && !calloc(half, 2) && !calloc(2, half));
    check_and_free(block, 'k', MIB);
}

static void grow_and_shrink(void)
{
    void *block = NULL;
    size_t filled = 0, size = 1;
    for (; size < 4 * MIB; size = filled + filled / 2 + 1) {
        MUST(block = reallocarray(block, size, 1));
        CHECK(is_filled(block, 'g', filled), "growing to %zu bytes lost data", size);
        filled = malloc_usable_size(block);
        CHECK(filled >= size, "a block of %zu bytes has %zu usable", size, filled);
        memset(block, 'g', filled);
    }
    for (size = filled; size > 0; size /= 3) {
        MUST(block = realloc(block, size));
        CHECK(is_filled(block, 'g', size), "shrinking to %zu bytes lost data", size);
    }
    free(block);
}

static void usable_bytes_are_ours(void)
{
    void *blocks[1000];
    for (int i = 0; i < COUNT(blocks); i++) {
        MUST(blocks[i] = calloc(i + 1, 3));
        CHECK(is_filled(blocks[i], 0, 3 * (i + 1)), "calloc(%d, 3) is not zeroed", i + 1);
        memset(blocks[i], i, malloc_usable_size(blocks[i]));
    }
    for (int i = 0; i < COUNT(blocks); i++)
        check_and_free(blocks[i], i, malloc_usable_size(blocks[i]));
}

int main(void)
{
    for (int i = 0; i < 3; i++) {
        zero_sizes();
        impossible_sizes();
        grow_and_shrink();
        usable_bytes_are_ours();
    }
    return 0;
}
