// Replaces a table with a slightly larger one, over and over, and keeps a log entry after each, so
// no freed table is ever long enough again. With "steady" the tables have one size.
#include "memory/scene.h"

SITE static char *reload(char *old, size_t bytes)
{
    char *table = filled_block(1, bytes);
    free(old);
    return table;
}

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    char *table = NULL;
    for (size_t bytes = MIB; bytes < 24 * MIB; bytes += 400 * KIB) {
        table = reload(table, option("steady") ? 24 * MIB : bytes);
        keep(filled_block(1, 260 * KIB));
    }
    return hold_still();
}
