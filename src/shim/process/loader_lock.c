#include "shim/process/loader_lock.h"

#include "shim/backends/backend.h"
#include "shim/base/system.h"

#include <dlfcn.h>

// Whoever else looks the symbol up holds the same lock, and so may as well run it.
static long (*pending)(void);
static long result;

void loader_lock_on_resolve(void)
{
    long (*function)(void) = __atomic_exchange_n(&pending, NULL, __ATOMIC_ACQUIRE);
    if (function)
        store_release(&result, function());
}

// An object's entry in the loader's list is its handle.
long loader_lock_run(long (*function)(void))
{
    result = -ENOSYS;
    store_release(&pending, function);
    __typeof__(dlsym) *look_up = UNLINKED(dlsym);
    if (look_up)
        look_up((void *)lookup_shim(), entry_names[ENTRY_UNDER_LOCK]);
    store_relaxed(&pending, NULL);
    return load_acquire(&result);
}
