// 32,000 coroutine stacks with guard pages, which is 64,000 mappings, each with one page in use.
// Then 100 MiB in blocks that glibc maps one by one. Modes: kept, unmapped.
#include "figures.h"

enum { STACKS = 32000, STACK_PAGES = 4 };

int main(int argc, char **argv)
{
    MUST(argc > 1);
    static char *stacks[STACKS];
    size_t page = getpagesize();
    for (int i = 0; i < STACKS; i++) {
        stacks[i] = reserve(STACK_PAGES * page);
        MUST(mprotect(stacks[i], page, PROT_NONE) == 0);
        stacks[i][page] = 1;
    }
    for (int i = 0; i < 100; i++)
        filled_block(1, MIB);
    for (int i = 0; i < STACKS && is_mode(argv, "unmapped"); i++)
        MUST(munmap(stacks[i], STACK_PAGES * page) == 0);
}
