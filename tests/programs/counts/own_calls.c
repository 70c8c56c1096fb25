// Uses each of jemalloc's own calls this many times, if it finds them, and prints what it did.
#include "host.h"

extern void *mallocx(size_t, int) __attribute__((weak));
extern void *rallocx(void *, size_t, int) __attribute__((weak));
extern size_t xallocx(void *, size_t, size_t, int) __attribute__((weak));
extern void dallocx(void *, int) __attribute__((weak));
extern void sdallocx(void *, size_t, int) __attribute__((weak));

enum { ALIGN_256 = 8, ZERO = 0x40, NO_CACHE = 1 << 8 };

int main(int argc, char **argv)
{
    MUST(argc == 2);
    if (!mallocx || !rallocx || !xallocx || !dallocx || !sdallocx)
        return 7;
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
        char *aligned = mallocx(100, ALIGN_256 | ZERO);
        MUST((uintptr_t)aligned % 256 == 0 && is_filled(aligned, 0, 100));
        sdallocx(aligned, 100, ALIGN_256);
        char *moved = rallocx(filled_block(1, 100), 64 * KIB, 0);
        MUST(is_filled(moved, 1, 100) && !rallocx(moved, SIZE_MAX / 2, 0));
        MUST(xallocx(moved, 64 * KIB, 0, 0) == 64 * KIB);
        MUST(xallocx(moved, 32 * KIB, 0, 0) == 32 * KIB);
        dallocx(moved, NO_CACHE);
        free(mallocx(10, 0));
        MUST(mallocx(1000, NO_CACHE));
    }
    return 0;
}
