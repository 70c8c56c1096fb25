// Confines itself to the system calls that it and the allocators need; any other kills it.
#include "filter.h"

static const int NEEDED[] = {
    SYS_brk,
    SYS_mmap,
    SYS_munmap,
    SYS_mremap,
    SYS_mprotect,
    SYS_madvise,
    SYS_futex,
    SYS_sched_yield,
    SYS_nanosleep,
    SYS_clock_nanosleep,
    SYS_clock_gettime,
    SYS_getrandom,
    SYS_clone,
#ifdef SYS_clone3
    SYS_clone3,
#endif
    SYS_rseq,
    SYS_set_robust_list,
    SYS_rt_sigprocmask,
    SYS_wait4,
    SYS_write,
    SYS_exit,
    SYS_exit_group,
};

static void confine(bool all_threads)
{
    struct sock_fprog filter =
        filter_of(NEEDED, COUNT(NEEDED), SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
    if (all_threads) // as libseccomp does it
        MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) ==
             0);
    else
        MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

// The allocators read /proc and /sys once, when they first meet threads and large blocks.
static void *warm_up(void *arg)
{
    void *blocks[200];
    for (int i = 0; i < COUNT(blocks); i++)
        blocks[i] = filled_block('w', 100 * KIB);
    for (int i = 0; i < COUNT(blocks); i++)
        free(blocks[i]);
    return arg;
}

static void run_confined(bool all_threads, long ms)
{
    struct load load;
    if (all_threads)
        start_load(&load);
    churn(2000);
    confine(all_threads);
    churn_for(ms);
    free(filled_block('b', 40 * MIB));
    if (all_threads)
        stop_load(&load);
    churn_everywhere();
    exit(42);
}

int main(void)
{
    join(start(warm_up, NULL));
    for (int i = 0; i < 8; i++) {
        pid_t child = must_fork();
        if (child == 0)
            run_confined(i % 2, i < 2 ? 300 : 0);
        expect_child(child, 42, i % 2 ? "the child confined by seccomp" : "the one by prctl");
    }
    return 0;
}
