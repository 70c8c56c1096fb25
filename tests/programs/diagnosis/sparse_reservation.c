// 100 MiB in rows, and 64 MiB touched in a writable reservation of 8 TiB. The modes say where: at
// its start, at its end, in islands, or in scattered pages.
#include "figures.h"

int main(int argc, char **argv)
{
    MUST(argc > 1);
    const size_t space = 8 * MIB * MIB, used = 64 * MIB;
    char *start = reserve(space);
    size_t parts = is_mode(argv, "scattered") ? used / getpagesize()
                   : is_mode(argv, "islands") ? 4
                                              : 1;
    size_t offset = is_mode(argv, "end") ? space - used : parts > 1 ? space / parts / 3 : 0;
    for (size_t part = 0; part < parts; part++)
        touch(start + part * (space / parts) + offset / MIB * MIB, used / parts);
    load_table(100 * MIB);
}
