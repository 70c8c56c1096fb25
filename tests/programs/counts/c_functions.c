// c_functions ROUNDS: calls every C entry point, in success and in failure.
#include "tally.h"

#pragma GCC diagnostic ignored "-Wpragmas"        // older compilers lack some of the next
#pragma GCC diagnostic ignored "-Wuse-after-free" // a failed realloc keeps its block

// C23, which this libc lacks: only the shim defines them.
__attribute__((weak)) void free_sized(void *block, size_t size);
__attribute__((weak)) void free_aligned_sized(void *block, size_t alignment, size_t size);

static void plain(void)
{
    size_t size = next_size();
    free(given(got(malloc(size), size)));
    free(given(got(malloc(0), 0)));
    free(given(got(calloc(3, size), 3 * size)));
    free_sized(given(got(malloc(size + 7), size + 7)), size + 7);
}

static void resized(void)
{
    size_t first = next_size(), second = next_size(), third = next_size();
    void *block = got(realloc(NULL, first), first);
    block = got(realloc(given(block), second), second);
    block = got(realloc(given(block), second), second);
    block = got(reallocarray(given(block), third, 2), 2 * third);
    block = realloc(given(block), 0);
    if (block) // mimalloc
        free(given(got(block, 0)));
    free(given(got(reallocarray(NULL, first, 3), 3 * first)));
}

static void aligned(void)
{
    size_t size = next_size(), alignment = 16 << size % 7, page = sysconf(_SC_PAGESIZE);
    size_t whole = (size / alignment + 1) * alignment, pages = (size / page + 1) * page;
    void *block;
    MUST(posix_memalign(&block, alignment, size) == 0);
    free(given(got(block, size)));
    free(given(got(memalign(alignment, size + 1), size + 1)));
    free(given(got(valloc(size + 2), size + 2)));
    free(given(got(pvalloc(pages), pages)));
    free_aligned_sized(given(got(aligned_alloc(alignment, whole), whole)), alignment, whole);
}

static void counted_as_nothing(void)
{
    volatile size_t huge = SIZE_MAX / 2 + 2;
    void *block = got(malloc(77), 77), *none;
    MUST(!malloc(huge) && !calloc(huge, 2) && !aligned_alloc(64, huge - 1) && !memalign(64, huge));
    MUST(!realloc(block, huge) && !reallocarray(block, huge, 2) && !valloc(huge));
    MUST(posix_memalign(&none, 64, huge) == ENOMEM && posix_memalign(&none, 3, 8) == EINVAL);
    free(NULL);
    free_sized(NULL, 0);
    free(given(block));
}

static void exercise(void)
{
    plain();
    resized();
    aligned();
    counted_as_nothing();

    size_t size = next_size();
    void *theirs = exchange(got(malloc(size), size));
    if (theirs)
        free(given(theirs));
    got(malloc(size % 500), size % 500); // stays live
    if (size % 100 == 0)
        malloc_trim(0);
}

int main(int argc, char **argv)
{
    MUST(argc == 2 && free_sized && free_aligned_sized);
    malloc_trim(0); // starts glibc's allocator, which crashes if two threads do that at once
    return run_and_print(exercise, argv[1]);
}
