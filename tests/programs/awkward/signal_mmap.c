// A signal handler on a small alternate stack maps, advises, unmaps and makes marks, while the
// threads that it interrupts allocate and do the same.
// build: -Wl,-z,now
#include "host.h"
#include <malltrace/malltrace.h>

enum { THREADS = 2, SIGNALS = 3000 };

static int handled, stop;

static void use_mapping(void)
{
    char *memory = mmap(NULL, 4 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(memory != MAP_FAILED);
    memory[0] = 1;
    MUST(madvise(memory, 64 * KIB, MADV_DONTNEED) == 0 && memory[0] == 0);
    MUST(mprotect(memory, 64 * KIB, PROT_READ) == 0 && munmap(memory, 4 * MIB) == 0);
}

static void on_signal(int number)
{
    (void)number;
    int before = errno;
    use_mapping();
    malltrace_mark("in a handler");
    CHECK(errno == before, "errno changed from %d to %d", before, errno);
    ADD(handled, 1);
}

static size_t least_signal_stack(void)
{
#ifdef _SC_MINSIGSTKSZ
    return sysconf(_SC_MINSIGSTKSZ);
#else
    return 12 * KIB; // holds the registers of any x86-64 so far
#endif
}

static void *work(void *arg)
{
    size_t size = least_signal_stack() + 8 * KIB, guard = 64 * KIB;
    char *memory = shared_memory(guard + size);
    MUST(mprotect(memory, guard, PROT_NONE) == 0);
    MUST(sigaltstack(&(stack_t){.ss_sp = memory + guard, .ss_size = size}, NULL) == 0);
    while (!LOAD(stop)) {
        churn(100);
        use_mapping();
    }
    return arg;
}

int main(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESTART};
    MUST(sigaction(SIGUSR1, &action, NULL) == 0);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start(work, NULL);
    for (int i = 0; i < SIGNALS || !LOAD(handled); i++) {
        MUST(pthread_kill(threads[i % THREADS], SIGUSR1) == 0);
        usleep(50);
    }
    ADD(stop, 1);
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
    return 0;
}
