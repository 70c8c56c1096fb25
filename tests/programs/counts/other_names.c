// other_names ROUNDS: allocates and frees under the names that are not ISO C's or POSIX's.
#include "host.h"

#include <dlfcn.h>

static void *(*function(const char *name))(uintptr_t, size_t)
{
    void *found = dlsym(RTLD_DEFAULT, name);
    MUST(found);
    return found;
}

#define CALL(name, first, second) function(#name)((uintptr_t)(first), second)

int main(int argc, char **argv)
{
    MUST(argc == 2);
    for (long round = atol(argv[1]); round > 0; round--) {
        CALL(__libc_free, CALL(__libc_realloc, CALL(__libc_malloc, 100, 0), 5000), 0);
        CALL(__libc_free, CALL(__libc_calloc, 10, 10), 0);
        CALL(__libc_free, CALL(__libc_memalign, 64, 100), 0);
        CALL(__libc_free, CALL(__libc_valloc, 100, 0), 0);
        CALL(__libc_free, CALL(__libc_pvalloc, 100, 0), 0);
        CALL(cfree, CALL(reallocf, malloc(100), 5000), 0);
    }
    return 0;
}
