// Brings its heap into one shape, prints glibc's own counts and "ready", and waits for the end of
// its input. Each line that it reads meanwhile makes it allocate 20 MiB more.
#include "host.h"

#include <dlfcn.h>
#include <malloc.h>

enum { THREADS = 4, BLOCK_BYTES = 8000, SMALL_BYTES = 100 };

static pthread_barrier_t turn;

// Keeps one block of every `period`, and the last.
static void fill(size_t bytes, size_t mib, size_t period)
{
    size_t count = mib * MIB / bytes;
    void **blocks = filled_block(0, count * sizeof *blocks);
    for (size_t i = 0; i < count; i++)
        blocks[i] = filled_block(1, bytes);
    for (size_t i = 0; i + 1 < count; i++)
        if ((i + 1) % period)
            free(blocks[i]);
    static void *volatile kept;
    kept = blocks;
    MUST(kept);
}

static void *strand(void *arg)
{
    fill(BLOCK_BYTES, 20, SIZE_MAX);
    pthread_barrier_wait(&turn);
    pause();
    return arg;
}

static void *leave_a_top(void *arg)
{
    free(filled_block(1, 15 * MIB));
    pthread_barrier_wait(&turn);
    pause();
    return arg;
}

static void in_threads(void *(*body)(void *))
{
    pthread_barrier_init(&turn, NULL, 2);
    for (int i = 0; i < THREADS; i++) {
        start(body, NULL);
        pthread_barrier_wait(&turn);
    }
}

// Random words over the heap's start, where its chunks are smallest.
static void scribble(unsigned seed)
{
    uint64_t *first = filled_block(1, 16);
    fill(SMALL_BYTES, 2, 3);
    uint64_t *last = filled_block(1, 100 * KIB);
    for (int i = 0; i < 3000; i++) {
        uint64_t *word = first + rand_r(&seed) % (last - first);
        uint64_t values[] = {(uint64_t)rand_r(&seed) << rand_r(&seed) % 40,
                             (uint64_t)(first + rand_r(&seed) % (last - first)),
                             (uint64_t)scribble + rand_r(&seed) % 20000 / 8 * 8};
        *word = values[rand_r(&seed) % 3];
    }
}

// As glibc lays them out from 2.42, where the kernel can.
static void map_guarded_stacks(void)
{
    enum { GUARD_INSTALL = 102 };
    for (int i = 0; i < THREADS; i++) {
        char *stack = mmap(NULL, 8 * MIB, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
        if (madvise(stack, (size_t)getpagesize(), GUARD_INSTALL) != 0)
            puts("no guards");
        memset(stack + 4 * MIB, 1, 4 * MIB);
    }
}

static void take_shape(const char *shape)
{
    if (!strcmp(shape, "stranded")) {
        in_threads(strand);
    } else if (!strcmp(shape, "raised")) {
        free(filled_block(1, 20 * MIB));
        in_threads(leave_a_top);
    } else if (!strcmp(shape, "fast")) {
        fill(SMALL_BYTES, 50, SIZE_MAX);
    } else if (!strcmp(shape, "holes")) {
        fill(500, 60, 6);
    } else if (!strcmp(shape, "emptied")) {
        fill(BLOCK_BYTES, 60, SIZE_MAX);
    } else if (!strcmp(shape, "slack")) {
        fill(BLOCK_BYTES, 120, 1);
        fill(BLOCK_BYTES, 22, SIZE_MAX);
    } else if (!strcmp(shape, "guarded")) {
        map_guarded_stacks();
    } else if (!strcmp(shape, "foreign")) {
        fill(BLOCK_BYTES, 10, 1);
        memset(sbrk((intptr_t)(3 * MIB)), 1, 3 * MIB);
        fill(BLOCK_BYTES, 10, 1);
    } else {
        fill(BLOCK_BYTES, 40, 1);
        fill(SMALL_BYTES, 10, 1);
        fill(MIB, 10, 1);
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    int (*property)(const char *, size_t *) =
        dlsym(RTLD_DEFAULT, "MallocExtension_GetNumericProperty");
    take_shape(argv[1]);
    if (!strcmp(argv[1], "forked") && must_fork() == 0) {
        for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
            continue;
        _exit(0);
    }
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 counts = mallinfo2();
#else
    struct mallinfo counts = mallinfo();
#endif
    size_t span_bytes;
    if (property && property("tcmalloc.pageheap_free_bytes", &span_bytes))
        printf("spans %zu\n", span_bytes);
    if (argc > 2)
        scribble((unsigned)atoi(argv[2]));
    printf("counts %zu %zu %zu\nready\n", (size_t)counts.uordblks + counts.hblkhd,
           (size_t)counts.fsmblks, (size_t)counts.hblks);
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0; puts("grown"))
        fill(BLOCK_BYTES, 20, 1);
    _exit(0);
}
