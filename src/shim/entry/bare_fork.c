#include "shim/entry/bare_fork.h"

#include "shim/backends/backend.h"
#include "shim/base/bookkeeping.h"
#include "shim/base/system.h"
#include "shim/base/tracing.h"
#include "shim/count/size_table.h"
#include "shim/process/stand_in.h"
#include "shim/process/startup.h"

#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

struct child {
    int (*function)(void *);
    void *argument;
};

static void leave_trace(void)
{
    if (is_tracing()) {
        *tracing = false;
        system_discard(&size_table, sizeof size_table);
    }
}

static void *before_fork(void)
{
    return bookkeeping_is_interrupted() ? stand_in_make() : NULL;
}

static long after_fork(void *stand_in, long pid)
{
    if (pid == 0) {
        leave_trace();
        stand_in_install(stand_in);
    } else {
        stand_in_drop(stand_in);
    }
    return pid;
}

long bare_fork_numbered(long flags, long third, long fourth, long fifth)
{
    void *stand_in = before_fork();
    return after_fork(stand_in,
                      NEXT(SYSCALL, syscall)(SYS_clone, flags, NULL, third, fourth, fifth));
}

// libc has this one from 2.34.
EXPORT pid_t _Fork(void)
{
    startup_if_needed();
    if (!backend.next[ENTRY_BARE_FORK])
        return (pid_t)bare_fork_numbered(SIGCHLD, 0, 0, 0);
    void *stand_in = before_fork();
    return (pid_t)after_fork(stand_in, NEXT(BARE_FORK, _Fork)());
}

static int start_child(void *context)
{
    const struct child *child = context;
    leave_trace();
    return child->function(child->argument);
}

// libc's own reads all three optional arguments too.
EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
    va_list rest;
    va_start(rest, argument);
    void *parent_tid = va_arg(rest, void *), *tls = va_arg(rest, void *),
         *child_tid = va_arg(rest, void *);
    va_end(rest);

    startup_if_needed();
    struct child child = {function, argument};
    bool is_fork = function && !(flags & CLONE_VM);
    return NEXT(CLONE, clone)(is_fork ? start_child : function, stack, flags,
                              is_fork ? &child : argument, parent_tid, tls, child_tid);
}
