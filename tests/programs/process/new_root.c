// Changes its root to the working directory before it allocates anything.
#include "host.h"

__attribute__((noinline)) static void *after_chroot(void)
{
    return memset(malloc(32 << 20), 1, 32 << 20);
}

int main(void)
{
    MUST(chroot(".") == 0);
    return !after_chroot();
}
