// The only kind of lock in the shim. Nobody waits for it without a limit: whoever finds it taken
// does without. So it cannot deadlock, in a signal handler or after a fork.
#pragma once

#include "shim/base/system.h"

struct try_lock {
    bool taken;
};

static inline bool try_lock_take(struct try_lock *lock)
{
    return !load_relaxed(&lock->taken) && !__atomic_test_and_set(&lock->taken, __ATOMIC_ACQUIRE);
}

static inline void try_lock_release(struct try_lock *lock)
{
    store_release(&lock->taken, false);
}

// Spins for some microseconds, then gives a preempted holder this many chances to run.
static inline bool try_lock_insist(struct try_lock *lock, unsigned yields)
{
    enum { SPINS = 400 };
    for (unsigned attempt = 0; attempt < SPINS + yields; attempt++) {
        if (try_lock_take(lock))
            return true;
        if (attempt < SPINS)
            arch_pause();
        else
            system_call(sched_yield, 0);
    }
    return false;
}
