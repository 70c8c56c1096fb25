// A fork child inherits 60 MiB in blocks of 1,000 bytes, and frees a quarter of them.
#include "figures.h"

static void *blocks[60 * MIB / 1000];

static OWN_FRAME void load_keys(void)
{
    for (int i = 0; i < COUNT(blocks); i++)
        blocks[i] = memset(malloc(1000), 1, 1000);
}

int main(void)
{
    load_keys();
    pid_t child = must_fork();
    serve(5);
    for (int i = 0; i < COUNT(blocks) / 4; i++)
        free(blocks[i]);
    if (child)
        expect_child(child, 0, "the child");
}
