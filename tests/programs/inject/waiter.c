// Frees most of what it has allocated, prints "ready", and waits in the way that its first argument
// names, until SIGUSR1. Then it checks that nothing about it has changed, and prints how often its
// wait ended for no reason and how many SIGRTMIN it got. Only the main thread can be borrowed.
//
//   second argument: a seccomp filter, as ACTION:NUMBER, or "no-exec" for MemoryDenyWriteExecute's
#include "host.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <semaphore.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { THREADS = 3, BLOCKS = 256, BLOCK_BYTES = 60000, KEPT_ONE_IN = 16, TICK_MS = 300 };

static volatile sig_atomic_t is_over, signals;
static int silent[2], epoll;
static sem_t never, filled;
static sigset_t own_mask;
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static const char *way;

// Holes in the lower half, and a free top above them.
static void *work(void *unused)
{
    void *blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = filled_block(i, BLOCK_BYTES);
    for (int i = 0; i < BLOCKS; i++)
        if (i % KEPT_ONE_IN || i > BLOCKS / 2)
            free(blocks[i]);
    sem_post(&filled);
    pthread_mutex_lock(&gate);
    pthread_mutex_unlock(&gate);
    for (int i = 0; i <= BLOCKS / 2; i += KEPT_ONE_IN)
        check_and_free(blocks[i], i, BLOCK_BYTES);
    churn(2000);
    return unused;
}

// The byte ends a wait that has not begun yet.
static void end(int number)
{
    is_over = number;
    sem_post(&never);
    MUST(write(silent[1], "", 1) == 1);
}

static void count(int number)
{
    signals += number == SIGRTMIN;
}

// No function keeps these across a call, but the kernel does.
static void poll_with_full_registers(struct pollfd *input)
{
#ifdef __x86_64__
    unsigned char before[32], after[32];
    memset(before, 0xa5, sizeof before);
    register long r8 __asm__("r8") = 8, r9 __asm__("r9") = 9, r10 __asm__("r10") = 10;
    long result = SYS_poll;
    __asm__ volatile("vmovdqu %[in], %%ymm0; syscall; vmovdqu %%ymm0, %[out]"
                     : "+a"(result), [out] "=m"(after), "+r"(r8), "+r"(r9), "+r"(r10)
                     : [in] "m"(before), "D"(input), "S"(1), "d"(-1)
                     : "rcx", "r11", "xmm0", "memory");
    MUST(r8 == 8 && r9 == 9 && r10 == 10 && is_filled(after, 0xa5, sizeof after));
#else
    poll(input, 1, -1);
#endif
}

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static void wait_once(void)
{
    struct pollfd input = {silent[0], POLLIN, 0};
    struct epoll_event event;
    char bytes[2];
    fd_set set;
    FD_ZERO(&set);
    FD_SET(silent[0], &set);
    sigset_t other_mask = own_mask;
    sigaddset(&other_mask, SIGHUP);
    if (is("registers"))
        poll_with_full_registers(&input);
    else if (is("select"))
        select(silent[0] + 1, &set, NULL, NULL, &(struct timeval){.tv_sec = 3600});
    else if (is("ppoll"))
        ppoll(&input, 1, NULL, &other_mask);
    else if (is("epoll"))
        epoll_wait(epoll, &event, 1, -1);
    else if (is("semaphore"))
        sem_wait(&never);
    else if (is("read"))
        (void)!read(silent[0], bytes, 1);
    else if (is("sleep"))
        sleep(3600);
    else if (is("whole-message"))
        recv(silent[0], bytes, sizeof bytes, MSG_WAITALL | MSG_PEEK);
    else if (is("epoll-ticks"))
        while (epoll_wait(epoll, &event, 1, TICK_MS) == 0)
            dprintf(STDOUT_FILENO, "tick\n");
    else if (is("poll-ticks"))
        while (poll(&input, 1, TICK_MS) == 0)
            dprintf(STDOUT_FILENO, "tick\n");
    else if (is("spin"))
        while (!is_over)
            sched_yield();
    else
        poll(&input, 1, 3600 * 1000);
}

static int interruptions;

static void wait_to_the_end(void)
{
    dprintf(STDOUT_FILENO, "ready\n");
    for (; !is_over; interruptions += !is_over) {
        errno = EDOM;
        wait_once();
        CHECK(errno == EDOM || errno == EINTR, "errno became %d", errno);
    }
}

static void wait_in_handler(int number)
{
    (void)number;
    wait_to_the_end();
}

void return_from_handler(void);
__asm__(".pushsection .text; return_from_handler: mov $15, %eax; syscall; .popsection");

// The handler returns to code that is not libc's, as with Go, or libpthread before glibc 2.34.
static void wait_in_foreign_handler(void)
{
    struct {
        void (*handler)(int);
        unsigned long flags;
        void (*restorer)(void);
        uint64_t mask;
    } action;
    MUST(syscall(SYS_rt_sigaction, SIGUSR2, NULL, &action, sizeof action.mask) == 0);
    action.restorer = return_from_handler;
    MUST(syscall(SYS_rt_sigaction, SIGUSR2, &action, NULL, sizeof action.mask) == 0);
    raise(SIGUSR2);
}

static void wait_in_coroutine(void)
{
    ucontext_t home, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = malloc(64 * KIB), .ss_size = 64 * KIB};
    coroutine.uc_link = &home;
    makecontext(&coroutine, wait_to_the_end, 0);
    MUST(swapcontext(&home, &coroutine) == 0);
}

static void install_filter(const char *rule)
{
    bool is_no_exec = strcmp(rule, "no-exec") == 0;
    unsigned action =
        strncmp(rule, "kill", 4) ? SECCOMP_RET_ERRNO | EPERM : SECCOMP_RET_KILL_PROCESS;
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, is_no_exec ? SYS_mmap : atoi(strchr(rule, ':') + 1), 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_STMT(BPF_ALU | BPF_AND, is_no_exec ? PROT_WRITE | PROT_EXEC : 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, is_no_exec ? PROT_WRITE | PROT_EXEC : 0, 0, 1),
        BPF_STMT(BPF_RET, action),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(steps), steps}) ==
         0);
}

static void check_signal_state(const stack_t *alternate)
{
    sigset_t mask;
    stack_t stack;
    MUST(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigaltstack(NULL, &stack) == 0);
    for (int number = 1; number <= SIGRTMAX; number++)
        CHECK(sigismember(&mask, number) == sigismember(&own_mask, number),
              "the mask changed for signal %d", number);
    MUST(stack.ss_sp == alternate->ss_sp && stack.ss_size == alternate->ss_size);
}

int main(int argc, char **argv)
{
    way = argv[1];
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, silent) == 0 && (epoll = epoll_create1(0)) >= 0);
    MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, silent[0], &(struct epoll_event){EPOLLIN, {0}}) == 0);
    free(malloc(16 * MIB)); // raises glibc's thresholds, so that the tops stay
    sem_init(&never, 0, 0);
    sem_init(&filled, 0, 0);
    pthread_mutex_lock(&gate);
    pthread_t threads[THREADS];
    sigfillset(&own_mask);
    sigprocmask(SIG_SETMASK, &own_mask, NULL);
    for (int i = 0; i < THREADS; i++) {
        threads[i] = start(work, NULL);
        MUST(sem_wait(&filled) == 0);
    }
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = end}, NULL);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = count}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = wait_in_handler}, NULL);
    sigemptyset(&own_mask);
    sigaddset(&own_mask, SIGURG);
    sigprocmask(SIG_SETMASK, &own_mask, NULL);
    stack_t alternate = {.ss_sp = malloc(64 * KIB), .ss_size = 64 * KIB};
    MUST(sigaltstack(&alternate, NULL) == 0);
    MUST(!is("locked") || mlockall(MCL_CURRENT | MCL_ONFAULT) == 0);
    if (argc > 2)
        install_filter(argv[2]);

    if (is("handler"))
        raise(SIGUSR2);
    else if (is("foreign-handler"))
        wait_in_foreign_handler();
    else if (is("coroutine"))
        wait_in_coroutine();
    else
        wait_to_the_end();
    check_signal_state(&alternate);
    pthread_mutex_unlock(&gate);
    for (int i = 0; i < THREADS; i++)
        join(threads[i]);
    dprintf(STDOUT_FILENO, "interruptions %d signals %d\n", interruptions, signals);
    _exit(0);
}
