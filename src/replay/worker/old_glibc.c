// The start-up code calls __libc_start_main, and the linker's --wrap leads that call here.
#include "replay/worker/old_glibc.h"

typedef int start_function(void *entry, int argc, char **argv, void *init, void *fini,
                           void *loader_fini, void *stack_end);

start_function first_start_main, start_main __asm__("__wrap___libc_start_main");
__asm__(".symver first_start_main, __libc_start_main@" FIRST_VERSION);

int start_main(void *entry, int argc, char **argv, void *init, void *fini, void *loader_fini,
               void *stack_end)
{
    return first_start_main(entry, argc, argv, init, fini, loader_fini, stack_end);
}
