#include "shim/sample/side_stack.h"

#include "shim/base/private_library.h"
#include "shim/base/try_lock.h"

enum { YIELDS_TO_ENTER = 2, YIELDS_TO_CLOSE = 10000 };

static _Alignas(16) char stack[128 * KIB];
static struct try_lock lock;
static unsigned closures;
static bool is_broken;

bool side_stack_run(void (*function)(void *), void *argument)
{
    uint64_t mask = 0;
    if (is_broken || !system_block_signals(&mask))
        return false;
    bool entered = try_lock_insist(&lock, YIELDS_TO_ENTER);
    bool may_run = entered && !__atomic_load_n(&closures, __ATOMIC_SEQ_CST);
    if (may_run) {
        enum state outer = self.state;
        int saved_errno = errno;
        self.state = STATE_IN_SHIM;
        arch_call_on_stack(function, argument, stack + sizeof stack);
        self.state = outer;
        errno = saved_errno;
    }
    if (entered)
        try_lock_release(&lock);
    system_restore_signals(mask);
    return may_run;
}

void side_stack_close(void)
{
    __atomic_add_fetch(&closures, 1, __ATOMIC_SEQ_CST);
    if (try_lock_insist(&lock, YIELDS_TO_CLOSE))
        try_lock_release(&lock);
}

void side_stack_reopen(void)
{
    if (load_relaxed(&closures))
        __atomic_sub_fetch(&closures, 1, __ATOMIC_SEQ_CST);
}

// A thread that vanished in there may have left libunwind's data half changed.
void side_stack_after_fork(void)
{
    is_broken |= lock.taken;
    closures = 0;
    private_library_after_fork();
}
