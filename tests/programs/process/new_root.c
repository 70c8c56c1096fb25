// Changes its root to the working directory before it allocates anything.
#include "host.h"

static void *volatile kept;

__attribute__((noinline)) static void after_chroot(void)
{
    kept = memset(malloc(32 << 20), 1, 32 << 20);
}

int main(void)
{
    MUST(chroot(".") == 0);
    after_chroot();
    return !kept;
}
