// realloc and reallocarray: a free and an allocation, of which neither counts if the call fails.
#include "shim/entry/class_path.h"

#include <stdlib.h>

OUT_OF_LINE void *resize_generally(enum state outer, void *old, size_t bytes)
{
    if (outer == STATE_OFF)
        return NEXT(REALLOC, realloc)(old, bytes);
    if (!old)
        return end_allocation(outer, NEXT(REALLOC, realloc)(old, bytes),
                              (struct request){bytes, WIRE_STREAM_MALLOC, 0});

    struct departure departure;
    account_depart(&departure, old);
    void *block = NEXT(REALLOC, realloc)(old, bytes);
    if (block || !bytes)
        account_confirm(&departure, block ? WIRE_STREAM_REALLOC_FROM : WIRE_STREAM_FREE);
    else
        account_cancel(&departure);
    return end_allocation(outer, block, (struct request){bytes, WIRE_STREAM_REALLOC_TO, 0});
}

// A small block that was not sampled is known to the counters alone, so nothing has to let go of
// it before the call.
EXPORT void *realloc(void *old, size_t bytes)
{
    enum state outer = thread_enter(STATE_IN_REALLOC);
    size_t old_bytes = old ? fast_usable_bytes(outer, old) : SIZE_MAX;
    if (unlikely(old_bytes > CHECKPOINT_BYTES || live_samples_may_hold((uintptr_t)old)))
        return resize_generally(outer, old, bytes);

    void *block = NEXT(REALLOC, realloc)(old, bytes);
    if ((block || !bytes) && unlikely(!count_free_by_size(old, old_bytes)))
        account_plain_free((uintptr_t)old, old_bytes);
    return end_measured(outer, block, (struct request){bytes, WIRE_STREAM_REALLOC_TO, 0});
}

// Every backend's is this, and glibc's stands in for those that have none.
EXPORT void *reallocarray(void *old, size_t count, size_t bytes)
{
    size_t total_bytes;
    if (!__builtin_mul_overflow(count, bytes, &total_bytes))
        return realloc(old, total_bytes);
    errno = ENOMEM;
    return NULL;
}
