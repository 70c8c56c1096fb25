// Decodes frames into aligned planes, and keeps a small result from each. Those take the scraps
// beside the planes, so a freed plane is too short for the next. "plain" asks for no alignment, and
// "small" makes the planes smaller than glibc would ever map.
#include "memory/scene.h"

enum { PLANES = 3, ALIGNMENT = 64, RESULT_BYTES = 32 };

SITE static void *new_plane(size_t bytes)
{
    void *plane = NULL;
    if (option("plain"))
        plane = malloc(bytes + ALIGNMENT);
    else
        MUST(posix_memalign(&plane, ALIGNMENT, bytes) == 0);
    return memset(plane, 1, bytes);
}

SITE static void keep_results(void)
{
    keep(filled_block(2, RESULT_BYTES));
    keep(filled_block(2, RESULT_BYTES));
}

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    size_t bytes = option("small") ? 64 * KIB : MIB;
    for (size_t frame = 0; frame < 48 * MIB / bytes; frame++) {
        void *planes[PLANES];
        for (int i = 0; i < PLANES; i++)
            planes[i] = new_plane(bytes);
        keep_results();
        for (int i = 0; i < PLANES; i++)
            free(planes[i]);
    }
    return hold_still();
}
