#include "inject/x86_64/waits.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>

enum { EPOLL_PWAIT2 = 441, LOWEST_ADDRESS = 4096 };

// Before Linux 5.1, ptrace shows such a call's mask in place of the thread's own.
static enum wait_kind with_mask(uint64_t mask, enum wait_kind kind)
{
    struct utsname system;
    return !mask || (uname(&system) == 0 && strverscmp(system.release, "5.1") >= 0) ? kind
                                                                                    : WAIT_UNSAFE;
}

static enum wait_kind epoll_kind(bool has_timeout)
{
    return has_timeout ? WAIT_STARTS_OVER : WAIT_MAY_FAIL;
}

// Conditions, semaphores and joins wait with a bit set. Locks, an arena's too, use FUTEX_WAIT.
static enum wait_kind futex_kind(const uint64_t arguments[6])
{
    return ((int)arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET ? WAIT_RESUMES : WAIT_UNSAFE;
}

// A sleep, poll or timed futex that was stopped before. Only its arguments are left to tell which.
static enum wait_kind restarted_kind(const uint64_t arguments[6])
{
    bool may_be_lock =
        arguments[0] >= LOWEST_ADDRESS && ((int)arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT;
    return may_be_lock ? WAIT_UNSAFE : WAIT_MAY_FAIL;
}

// A stop would cut this short, after some of the bytes.
static enum wait_kind receive_kind(uint64_t flags)
{
    return flags & MSG_WAITALL ? WAIT_UNSAFE : WAIT_STARTS_OVER;
}

enum wait_kind wait_kind(long number, const uint64_t arguments[6])
{
    switch (number) {
    case SYS_futex:
        return futex_kind(arguments);
    case SYS_pause:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_select: // the kernel keeps the time that is left in the argument
        return WAIT_RESUMES;
    case SYS_pselect6:
        return with_mask(arguments[5], WAIT_RESUMES);
    case SYS_ppoll:
        return with_mask(arguments[3], WAIT_RESUMES);
    case SYS_rt_sigsuspend:
        return with_mask(arguments[0], WAIT_RESUMES);
    case SYS_poll:
        return (int)arguments[2] < 0 ? WAIT_RESUMES : WAIT_COUNTS_DOWN;
    case SYS_clock_nanosleep:
        return arguments[1] & TIMER_ABSTIME ? WAIT_RESUMES : WAIT_COUNTS_DOWN;
    case SYS_nanosleep:
        return WAIT_COUNTS_DOWN;
    case SYS_restart_syscall:
        return restarted_kind(arguments);
    case SYS_epoll_wait:
        return epoll_kind((int)arguments[3] >= 0);
    case SYS_epoll_pwait:
        return with_mask(arguments[4], epoll_kind((int)arguments[3] >= 0));
    case EPOLL_PWAIT2:
        return with_mask(arguments[4], epoll_kind(arguments[3] != 0));
    case SYS_rt_sigtimedwait:
        return epoll_kind(arguments[2] != 0);
    case SYS_accept: // a socket may have a timeout
    case SYS_accept4:
    case SYS_read:
        return WAIT_STARTS_OVER;
    case SYS_recvfrom:
        return receive_kind(arguments[3]);
    case SYS_recvmsg:
        return receive_kind(arguments[2]);
    default:
        return WAIT_UNSAFE;
    }
}

// Those of signal(7). A thread may have gone on to any of them by the time that it stops.
bool wait_can_be_repeated(long number)
{
    static const long CALLS[] = {
        SYS_epoll_wait, SYS_epoll_pwait, EPOLL_PWAIT2,   SYS_rt_sigtimedwait, SYS_accept,
        SYS_accept4,    SYS_read,        SYS_readv,      SYS_recvfrom,        SYS_recvmsg,
        SYS_recvmmsg,   SYS_write,       SYS_writev,     SYS_sendto,          SYS_sendmsg,
        SYS_sendmmsg,   SYS_semop,       SYS_semtimedop, SYS_io_getevents,
    };
    for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++)
        if (CALLS[i] == number)
            return true;
    return false;
}
