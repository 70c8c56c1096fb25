// Beside 40 MiB of rows, one 700 MiB buffer is allocated and freed. Modes: filled, untouched.
#include "figures.h"

static OWN_FRAME char *sort_buffer(size_t bytes, bool fills)
{
    char *buffer = malloc(bytes);
    MUST(buffer);
    touch(buffer, fills ? bytes : 1);
    return buffer;
}

int main(int argc, char **argv)
{
    MUST(argc > 1);
    load_table(40 * MIB);
    serve(10);
    free(sort_buffer(700 * MIB, is_mode(argv, "filled")));
    serve(30);
    raise(SIGKILL); // so that no part of the run is a teardown, and no survey is an exit's
}
