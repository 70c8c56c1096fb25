// Takes 64 MiB from an allocator that is not the process's malloc: with -DBUILT_IN from a jemalloc
// that is linked in, and otherwise from a LIBRARY's FUNCTION. With "pool" it maps them itself.
// build: -ldl
#include "memory/scene.h"

enum { ROWS = 65536, ROW_BYTES = 1024 };

#ifdef BUILT_IN

void *mallocx(size_t bytes, int flags);

static void *allocate(size_t bytes)
{
    return mallocx(bytes, 0);
}

#else

static void *allocate(size_t bytes)
{
    static void *(*function)(size_t);
    if (!function)
        function = dlsym(dlopen(scene_options[0], RTLD_NOW), scene_options[1]);
    return function(bytes);
}

#endif

SITE static void load_rows(void)
{
    char *pool =
        option("pool") ? (char *)table_of((size_t)ROWS * ROW_BYTES / sizeof(void *)) : NULL;
    keep(allocate(ROW_BYTES));
    for (size_t i = 0; i < ROWS; i++)
        memset(pool ? pool + i * ROW_BYTES : allocate(ROW_BYTES), 1, ROW_BYTES);
}

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    load_rows();
    return hold_still();
}
