// Allocates a 96 MiB table and writes one byte in each MiB of it, or with "dense" all of it.
// "advise" asks for huge pages, and "prctl" turns them off. With "rows" each MiB is a block.
#include "scene.h"

#include <sys/prctl.h>

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    MUST(!option("prctl") || prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
    if (option("rows")) {
        for (int i = 0; i < 96; i++)
            keep(memset(malloc(MIB), 1, 1));
        return hold_still();
    }
    char *table = aligned_alloc(2 * MIB, 96 * MIB);
    MUST(!option("advise") || madvise(table, 96 * MIB, MADV_HUGEPAGE) == 0);
    for (size_t at = 0; at < 96 * MIB; at += MIB)
        memset(table + at, 1, option("dense") ? MIB : 1);
    return hold_still();
}
