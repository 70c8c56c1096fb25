// A server that does what each word on its input says, and then says "done N.".
#include "memory/scene.h"
#include "shim/arch/arch.h"

#include <sys/syscall.h>

enum { HIDDEN_BYTES = 200 * MIB };

// Leaves these bytes free, below a block that stays.
static void burst(size_t bytes, size_t block_bytes)
{
    size_t count = bytes / block_bytes;
    void **blocks = table_of(count);
    for (size_t i = 0; i < count; i++)
        blocks[i] = filled_block(1, block_bytes);
    keep(filled_block(1, block_bytes));
    for (size_t i = 0; i < count; i++)
        free(blocks[i]);
}

// Takes back what a burst has freed, and keeps it.
static void refill(size_t bytes, size_t block_bytes)
{
    for (size_t i = 0; i < bytes / block_bytes; i++)
        keep(filled_block(1, block_bytes));
}

// A while in which the tracer has occasion to look.
static void rest(void)
{
    long until_ms = now_ms() + 300 + (now_ms() - scene_start_ms);
    for (; now_ms() < until_ms; usleep(50000))
        malltrace_mark("rest");
}

// Until it is told to be calm.
static void *refault(void *is_over)
{
    while (!__atomic_load_n((bool *)is_over, __ATOMIC_RELAXED))
        free(filled_block(1, MIB));
    return NULL;
}

static void compute(void)
{
    while (clock() < 6 * CLOCKS_PER_SEC)
        for (int i = 0; i < 100000; i++)
            free(filled_block(1, 64));
}

// The kernel keeps a high-water mark, and nothing else shows that these pages were ever there.
static void spike(void)
{
    int file = memfd_create("spike", 0);
    MUST(ftruncate(file, HIDDEN_BYTES) == 0);
    memset(mmap(NULL, HIDDEN_BYTES, PROT_WRITE, MAP_SHARED, file, 0), 1, HIDDEN_BYTES);
    MUST(ftruncate(file, 0) == 0 && ftruncate(file, HIDDEN_BYTES) == 0);
}

// By a system call that no wrapper sees.
static void hide(void)
{
    const long arguments[] = {
        0, HIDDEN_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0};
    memset((void *)arch_system_call(SYS_mmap, arguments), 1, HIDDEN_BYTES);
}

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    static bool is_calm;
    char word[16];
    dprintf(STDOUT_FILENO, "ready %d\n", getpid());
    for (int done = 1; scanf("%15s", word) == 1; done++) {
        if (strcmp(word, "burst") == 0)
            burst(96 * MIB, 4088);
        else if (strcmp(word, "flood") == 0)
            burst(1100 * MIB, 65528);
        else if (strcmp(word, "refill") == 0)
            refill(96 * MIB, 4088);
        else if (strcmp(word, "rest") == 0)
            rest();
        else if (strcmp(word, "hide") == 0)
            hide();
        else if (strcmp(word, "trim") == 0)
            malloc_trim(0);
        else if (strcmp(word, "churn") == 0)
            start_with_stack(refault, &is_calm, 256 * KIB);
        else if (strcmp(word, "calm") == 0)
            __atomic_store_n(&is_calm, true, __ATOMIC_RELAXED);
        else if (strcmp(word, "compute") == 0)
            compute();
        else if (strcmp(word, "exit") == 0)
            return 0;
        else if (strcmp(word, "spike") == 0)
            spike();
        dprintf(STDOUT_FILENO, "done %d.\n", done);
    }
    return 0;
}
