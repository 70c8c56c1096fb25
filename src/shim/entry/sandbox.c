// Watches for the program to install a seccomp filter, which may kill it for any call that it does
// not make itself. From then on the shim makes none, and records what fits in the pages it has.
#include "shim/backends/backend.h"
#include "shim/base/bookkeeping.h"
#include "shim/base/system.h"
#include "shim/base/tracing.h"
#include "shim/entry/bare_fork.h"
#include "shim/measure/ticks.h"
#include "shim/process/ending.h"
#include "shim/process/memory_calls.h"
#include "shim/process/startup.h"
#include "shim/sample/side_stack.h"

#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sched.h>

// libc's own are variadic, and read as many arguments as these.
EXPORT long wrapped_syscall(long number, long a, long b, long c, long d, long e,
                            long f) __asm__("syscall");
EXPORT int wrapped_prctl(int option, long a, long b, long c, long d) __asm__("prctl");

// Room for the first few hundred samples and threads' worth of records, while that can be had.
static void grow_in_advance(void)
{
    static const struct {
        enum wire_section_id id;
        uint32_t records;
    } WANTED[] = {
        {WIRE_RELEASES, 512}, {WIRE_LIFETIMES, 1},  {WIRE_ARENAS, 1},
        {WIRE_SITES, 1},      {WIRE_SAMPLES, 1024}, {WIRE_RANGES, 512},
        {WIRE_CENSUS, 8},     {WIRE_SLOTS, 8},      {WIRE_MARKS, 64},
    };
    for (size_t i = 0; i < LENGTH_OF(WANTED); i++)
        section_prepare(WANTED[i].id, WANTED[i].records);
}

// Returns whether it was this call that stopped the shim's system calls.
static bool fall_silent(void)
{
    BOOKKEEPING;
    if (load_relaxed(&system_is_forbidden))
        return false;
    if (is_tracing()) {
        grow_in_advance();
        ticks_take_now(0);
    }
    side_stack_close();
    bool held = ticks_hold();
    store_release(&system_is_forbidden, true);
    if (held)
        ticks_release();
    side_stack_reopen();
    return true;
}

static long after_install(bool silenced, long result)
{
    BOOKKEEPING;
    if (silenced && result < 0)
        store_release(&system_is_forbidden, false);
    else if (silenced && is_tracing())
        note_limit(WIRE_LIMIT_SANDBOXED, 0);
    return result;
}

// libseccomp probes the kernel with a null filter.
int wrapped_prctl(int option, long a, long b, long c, long d)
{
    startup_if_needed();
    bool silenced = option == PR_SET_SECCOMP && (a == SECCOMP_MODE_STRICT || b) && fall_silent();
    return (int)after_install(silenced, NEXT(PRCTL, wrapped_prctl)(option, a, b, c, d));
}

__attribute__((noinline)) static long make_seccomp(long operation, long flags, long filter)
{
    bool installs = operation == SECCOMP_SET_MODE_STRICT
                        ? !flags
                        : operation == SECCOMP_SET_MODE_FILTER && filter;
    bool silenced = installs && fall_silent();
    return after_install(
        silenced, NEXT(SYSCALL, wrapped_syscall)(SYS_seccomp, operation, flags, filter, 0, 0, 0));
}

// Every other call is passed on by a jump, which leaves no frame for a raw vfork to trample.
long wrapped_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    startup_if_needed();
    if (number == SYS_seccomp)
        return make_seccomp(a, b, c);
    if (number == SYS_prctl && a == PR_SET_SECCOMP)
        return wrapped_prctl((int)a, b, c, d, e);
    if (number == SYS_clone && !(a & CLONE_VM) && !b)
        return bare_fork_numbered(a, c, d, e);
    if (number == SYS_exit_group)
        ending_mark_exit((int)a);
    if (memory_calls_include(number))
        return memory_calls_make_numbered(number, a, b, c, d, e, f);
    return NEXT(SYSCALL, wrapped_syscall)(number, a, b, c, d, e, f);
}
