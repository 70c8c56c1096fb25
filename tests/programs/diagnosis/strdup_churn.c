// Keeps 30 MiB in rows, while 400,000 copies of a string come and go. Its library is an allocator
// with a strdup and a strndup that do not call malloc, as mimalloc has from 2.1.4.
#include "figures.h"

#ifdef LIBRARY
#include "shim/backends/glibc_chunk.h"

#include <malloc.h>

extern void *__libc_malloc(size_t bytes);
extern void __libc_free(void *block);

void *malloc(size_t bytes)
{
    return __libc_malloc(bytes);
}

void free(void *block)
{
    __libc_free(block);
}

size_t malloc_usable_size(void *block)
{
    size_t word = chunk_word(block);
    return chunk_bytes(word) - (word & CHUNK_IS_MAPPED ? 2 : 1) * (size_t)CHUNK_OVERHEAD_BYTES;
}

static char *copy_of(const char *text, size_t length)
{
    char *copy = __libc_malloc(length + 1);
    copy[length] = '\0';
    return memcpy(copy, text, length);
}

char *strdup(const char *text)
{
    return copy_of(text, strlen(text));
}

char *strndup(const char *text, size_t most)
{
    return copy_of(text, strnlen(text, most));
}
#else
int main(void)
{
    static char text[200];
    memset(text, 'a', sizeof text - 1);
    load_table(30 * MIB);
    for (int i = 0; i < 200000; i++) {
        char *whole = strdup(text), *part = strndup(text, 99);
        MUST(strlen(whole) == 199 && strlen(part) == 99);
        free(whole);
        free(part);
    }
}
#endif
