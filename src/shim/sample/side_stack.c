#include "shim/sample/side_stack.h"

#include "shim/base/try_lock.h"

enum { YIELDS_TO_ENTER = 2, YIELDS_TO_CLOSE = 10000 };

static _Alignas(16) char stack[128 * KIB];
// Most of it is a cache in libunwind's address space, which the shim switches off and never
// touches.
static _Alignas(16) char heap[256 * KIB];
static size_t heap_used;
static struct try_lock lock;
static unsigned closures;
static bool is_broken;

bool side_stack_run(enum state state, void (*function)(void *), void *argument)
{
    uint64_t mask = 0;
    if (is_broken || !system_block_signals(&mask))
        return false;
    bool entered = try_lock_insist(&lock, YIELDS_TO_ENTER);
    bool may_run = entered && !__atomic_load_n(&closures, __ATOMIC_SEQ_CST);
    if (may_run) {
        enum state outer = self.state;
        int saved_errno = errno;
        self.state = state;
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

void *side_stack_allocate(size_t bytes)
{
    if (bytes > sizeof heap - heap_used)
        return NULL;
    void *block = heap + heap_used;
    heap_used += (bytes + 15) / 16 * 16;
    return block;
}

// A thread that vanished in there may have held one of libunwind's own mutexes.
void side_stack_after_fork(void)
{
    is_broken |= lock.taken;
    closures = 0;
}
