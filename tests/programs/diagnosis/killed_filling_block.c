// Has 40 MiB in rows, takes 300 MiB more, and is killed. Modes: malloc and mmap, in which that is
// while it fills them; filled and spare, in which it serves on with them used or unused.
#include "figures.h"

static OWN_FRAME char *hash_table(size_t bytes, bool maps)
{
    char *table =
        maps ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
             : malloc(bytes);
    MUST(table && table != MAP_FAILED);
    return table;
}

int main(int argc, char **argv)
{
    MUST(argc > 1);
    load_table(40 * MIB);
    serve(3);
    static char *table;
    table = hash_table(300 * MIB, is_mode(argv, "mmap"));
    touch(table, is_mode(argv, "spare") ? 0 : 300 * MIB);
    if (is_mode(argv, "filled") || is_mode(argv, "spare"))
        serve(60);
    raise(SIGKILL);
}
