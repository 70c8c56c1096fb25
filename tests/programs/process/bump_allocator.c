// An allocator that malltrace does not know by name. With -DWITHOUT_USABLE_SIZE it has only the
// four functions that glibc requires of a replacement.
#include "host.h"

enum { ALIGNMENT = 16 };
static char pool[256 * MIB] __attribute__((aligned(ALIGNMENT)));
static size_t used;

static size_t size_of(void *block)
{
    CHECK((uintptr_t)block - (uintptr_t)pool < sizeof pool, "%p is from another heap", block);
    return ((size_t *)block)[-1];
}

static void *take(size_t size)
{
    size_t room = (size / ALIGNMENT + 2) * ALIGNMENT, end = ADD(used, room);
    MUST(end <= sizeof pool);
    char *block = pool + end - room + ALIGNMENT;
    ((size_t *)block)[-1] = room - ALIGNMENT;
    return block;
}

void *malloc(size_t size)
{
    return take(size);
}

void free(void *block)
{
    if (block)
        size_of(block);
}

void *calloc(size_t count, size_t size)
{
    return take(count * size);
}

void *realloc(void *old, size_t size)
{
    void *block = take(size);
    return old ? memcpy(block, old, size_of(old) < size ? size_of(old) : size) : block;
}

#ifndef WITHOUT_USABLE_SIZE
size_t malloc_usable_size(void *block)
{
    return block ? size_of(block) : 0;
}
#endif

#ifdef MIMALLOC_VERSION
int mi_version(void)
{
    return MIMALLOC_VERSION;
}
#endif
