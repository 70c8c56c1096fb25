// malloc, calloc, free, and the two calls that ask about the heap. Each is a fast path, or a call
// of the backend between thread_enter and thread_leave.
#include "shim/backends/backend.h"
#include "shim/base/bookkeeping.h"
#include "shim/base/clock.h"
#include "shim/base/tracing.h"
#include "shim/count/account.h"
#include "shim/count/stream.h"
#include "shim/entry/fast_path.h"
#include "shim/entry/full_path.h"
#include "shim/entry/late_frees.h"
#include "shim/kernel/stalls.h"
#include "shim/process/memory_calls.h"
#include "shim/process/namespaces.h"
#include "shim/process/startup.h"
#include "shim/sample/history.h"

#include <malloc.h>
#include <stdlib.h>

OUT_OF_LINE void *malloc_generally(size_t bytes)
{
    namespaces_look_if_awaited(CALLER);
    enum state outer = thread_enter(STATE_IN_MALLOC);
    if (outer == STATE_OFF)
        return NEXT(MALLOC, malloc)(bytes);
    return end_allocation(outer, NEXT(MALLOC, malloc)(bytes),
                          (struct request){bytes, WIRE_STREAM_MALLOC, 0});
}

EXPORT void *malloc(size_t bytes)
{
    if (likely(self.state == STATE_FAST_HEADER))
        return fast_malloc(STATE_FAST_HEADER, bytes);
    if (likely(self.state == STATE_FAST_TABLE))
        return fast_malloc(STATE_FAST_TABLE, bytes);
    return self.state == STATE_FAST_FULL ? full_path_malloc(bytes) : malloc_generally(bytes);
}

OUT_OF_LINE void *calloc_generally(size_t count, size_t bytes)
{
    namespaces_look_if_awaited(CALLER);
    enum state outer = thread_enter(STATE_IN_MALLOC);
    if (outer == STATE_OFF)
        return NEXT(CALLOC, calloc)(count, bytes);
    return end_allocation(outer, NEXT(CALLOC, calloc)(count, bytes),
                          (struct request){count * bytes, WIRE_STREAM_CALLOC, 0});
}

EXPORT void *calloc(size_t count, size_t bytes)
{
    enum state state = self.state;
    if (unlikely(state != STATE_FAST_HEADER && state != STATE_FAST_TABLE))
        return calloc_generally(count, bytes);
    thread_set_state(STATE_IN_MALLOC);
    return fast_end_allocation(state, NEXT(CALLOC, calloc)(count, bytes), count * bytes);
}

OUT_OF_LINE void release_generally(void *block, const void *caller)
{
    if (late_frees_take(block, caller))
        return;
    enum state outer = thread_enter(STATE_IN_FREE);
    return outer == STATE_OFF ? NEXT(FREE, free)(block) : finish_free(block, outer);
}

ALWAYS_INLINE void release(void *block)
{
    if (unlikely(!block))
        return;
    if (likely(self.state == STATE_FAST_HEADER))
        return fast_free(STATE_FAST_HEADER, block);
    if (likely(self.state == STATE_FAST_TABLE))
        return fast_free(STATE_FAST_TABLE, block);
    return self.state == STATE_FAST_FULL ? full_path_free(block)
                                         : release_generally(block, __builtin_return_address(0));
}

EXPORT void free(void *block)
{
    release(block);
}

// The two sized frees of C23, which no packaged backend has yet. A plain free is always right.
EXPORT void free_sized(void *block, size_t bytes)
{
    (void)bytes;
    release(block);
}

EXPORT void free_aligned_sized(void *block, size_t alignment, size_t bytes)
{
    (void)alignment, (void)bytes;
    release(block);
}

// tcmalloc's allocates on its first call.
EXPORT size_t malloc_usable_size(void *block)
{
    enum state outer = thread_enter(STATE_IN_MALLOC);
    size_t usable_bytes = NEXT(USABLE_SIZE, malloc_usable_size)(block);
    thread_leave(outer);
    return usable_bytes;
}

static void note_trim(size_t pad_bytes)
{
    BOOKKEEPING;
    if (!is_tracing())
        return;
    stream_note(WIRE_STREAM_TRIM, pad_bytes);
    history_add_trim(pad_bytes, clock_ns());
}

EXPORT int malloc_trim(size_t pad_bytes)
{
    enum state outer = thread_enter(STATE_IN_TRIM);
    if (outer != STATE_OFF)
        note_trim(pad_bytes);
    stalls_separate();
    int released = NEXT(TRIM, malloc_trim)(pad_bytes);
    thread_leave(outer);
    return released;
}
