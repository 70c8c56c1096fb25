// For a build with a sanitizer, whose run time replaces malloc and much of libc, and starts up
// inside the first of those functions that anything calls. With an argument it leaks a block.
#include "host.h"

static void *leak(void *arg)
{
    filled_block(1, 77);
    return arg; // NOLINT(clang-analyzer-unix.Malloc): for the sanitizer to find
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t one = start(churn_briefly, NULL), other = start(churn_briefly, NULL);
    join(one);
    join(other);
    churn_everywhere();
    if (argc > 1)
        join(start(leak, NULL));
    return 0;
}
