// An automatic array of 100 MiB, and as much in rows. Modes: untouched, filled.
#include "figures.h"

// The kernel leaves the stack at least 128 MiB of address space, whatever the limit was at the
// start.
static OWN_FRAME void scratch(bool fills)
{
    char array[100 * MIB];
    touch(array, fills ? sizeof array : 1);
}

int main(int argc, char **argv)
{
    MUST(argc > 1);
    set_limit(RLIMIT_STACK, 120 * MIB);
    scratch(is_mode(argv, "filled"));
    load_table(100 * MIB);
}
