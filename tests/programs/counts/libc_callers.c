// libc_callers ROUNDS: frees blocks that libc allocated for it. mimalloc replaces these functions
// with its own, which do not go through malloc.
#include "tally.h"

#include <limits.h>

static void exercise(void)
{
    static const char TEXT[] = "a text that is long enough to be cut in several places";
    size_t length = next_size() % (sizeof TEXT - 1);
    free(given(got(strdup(TEXT + length), sizeof TEXT - length)));
    free(given(got(strndup(TEXT, length), length + 1)));
    char *path = realpath("/", NULL); // which older versions of glibc do not cut to its length
    free(given(got(path, malloc_usable_size(path) < PATH_MAX ? sizeof "/" : PATH_MAX)));
}

int main(int argc, char **argv)
{
    MUST(argc == 2);
    return run_and_print(exercise, argv[1]);
}
