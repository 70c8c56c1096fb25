// A small server with known answers, for every output to show. It keeps 100 blocks of 40,000 bytes
// from stock_shelves and 10 of 8,008 from hire_staff, and makes and frees 1,000 of 1,000 in
// serve_customers. Then it obeys its input, a letter at a time, until that ends.
//
// An argument becomes its thread's name and its mark.
#include "host.h"

#include <malltrace/malltrace.h>
#include <sys/prctl.h>

#define SITE static __attribute__((noinline)) void

static void *volatile block;

SITE stock_shelves(void)
{
    for (int i = 0; i < 100; i++)
        memset(block = malloc(40000), 1, 40000);
}

SITE hire_staff(void)
{
    for (int i = 0; i < 10; i++)
        memset(block = malloc(8008), 1, 8008);
}

SITE serve_customers(void)
{
    for (int i = 0; i < 1000; i++)
        free(block = malloc(1000));
}

SITE open_shop(void)
{
    stock_shelves();
    hire_staff();
}

// Leaves one block in 16 alive, which pins every page of 96 MiB.
SITE scatter(void)
{
    enum { BLOCKS = 96 * MIB / 256 };
    static void *blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        memset(blocks[i] = malloc(248), 1, 248);
    for (int i = 0; i < BLOCKS; i++) {
        if (i % 16)
            free(blocks[i]);
    }
}

// Gives back one range 200 times, a page longer each time.
SITE release(void)
{
    size_t page = sysconf(_SC_PAGESIZE);
    char *range = mmap(NULL, 200 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(range != MAP_FAILED);
    for (size_t pages = 1; pages <= 200; pages++)
        MUST(madvise(range, pages * page, MADV_DONTNEED) == 0);
}

// Frees 64 MiB, and exits: a teardown.
SITE tidy_up(void)
{
    enum { BLOCKS = 64 * MIB / 4000 };
    static void *blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        memset(blocks[i] = malloc(4000), 1, 4000);
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    dprintf(STDOUT_FILENO, "done t\n");
    exit(0);
}

int main(int argc, char **argv)
{
    const char *label = argc > 1 ? argv[1] : "doors open";
    prctl(PR_SET_NAME, label);
    open_shop();
    malltrace_mark(label);
    serve_customers();
    for (int order = '\n'; order != EOF; order = getchar()) {
        if (order == 's')
            scatter();
        if (order == 'r')
            release();
        if (order == 't')
            tidy_up();
        if (order == 'b')
            churn_for(3600 * 1000);
        if (order == 'e')
            execl(argv[0], argv[0], NULL);
        if (order == 'x')
            return 7;
        dprintf(STDOUT_FILENO, "done %c\n", order == '\n' ? '-' : order);
    }
    return 0;
}
