#include "shim/entry/late_frees.h"

#include "shim/backends/backend.h"
#include "shim/base/thread.h"
#include "shim/base/tracing.h"

#include <stdlib.h>

// Each block's first word points to the next.
static void *waiting;

bool late_frees_take(void *block, const void *caller)
{
    if (self.has_used_heap || !backend.traits.sizing_starts_thread || !is_tracing() ||
        !extent_holds(backend.loader_code, (uintptr_t)caller))
        return false;
    void *first = load_relaxed(&waiting);
    do
        *(void **)block = first;
    while (!compare_and_swap(&waiting, &first, block));
    return true;
}

void late_frees_finish(void)
{
    if (likely(!load_relaxed(&waiting)))
        return;
    int saved_errno = errno;
    for (void *next, *block = __atomic_exchange_n(&waiting, NULL, __ATOMIC_ACQUIRE); block;
         block = next) {
        next = *(void **)block;
        free(block);
    }
    errno = saved_errno;
}
