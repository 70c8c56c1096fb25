// cycle BLOCKS KIB ROUNDS [WORK]: each round allocates the blocks, writes to every page and frees
// them all. WORK is how many times it reads them in between.
#include "host.h"

#if defined(ON_CPU_CLOCK) && defined(__x86_64__)
#include "replace_clock.h"

#include <sys/syscall.h>

static long ahead_ns;

static long nanoseconds(clockid_t clock)
{
    struct timespec time = {0};
    long call = SYS_clock_gettime;
    __asm__ volatile("syscall" : "+a"(call) : "D"(clock), "S"(&time) : "rcx", "r11", "memory");
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

// Time passes only while the program runs, as if it had the machine to itself.
static int read_cpu_clock(clockid_t clock, struct timespec *time)
{
    bool is_cpu = clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID;
    long ns = nanoseconds(CLOCK_THREAD_CPUTIME_ID) + (is_cpu ? 0 : ahead_ns);
    *time = (struct timespec){ns / 1000000000, ns % 1000000000};
    return 0;
}

__attribute__((constructor)) static void start_cpu_clock(void)
{
    ahead_ns = nanoseconds(CLOCK_MONOTONIC) - nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    replace_clock(read_cpu_clock);
}
#endif

enum { MOST_BLOCKS = 4096 };

int main(int argc, char **argv)
{
    MUST(argc >= 4);
    static void *blocks[MOST_BLOCKS];
    long count = atol(argv[1]), rounds = atol(argv[3]), work = argc > 4 ? atol(argv[4]) : 0;
    size_t bytes = atol(argv[2]) * KIB;
    MUST(count <= MOST_BLOCKS);

    for (long round = 0; round < rounds; round++) {
        for (long i = 0; i < count; i++)
            blocks[i] = filled_block(1, bytes);
        for (long pass = 0; pass < work * count; pass++)
            MUST(is_filled(blocks[pass % count], 1, bytes));
        for (long i = count - 1; i >= 0; i--)
            free(blocks[i]);
    }
    return 0;
}
