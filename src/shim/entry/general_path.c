#include "shim/entry/general_path.h"

#include "shim/backends/backend.h"
#include "shim/count/account.h"

#include <stdlib.h>

void *end_allocation(enum state outer, void *block, struct request request)
{
    if (block && outer != STATE_OFF)
        account_allocation(block, request);
    thread_leave(outer);
    return block;
}

__attribute__((noinline)) void *finish_allocation(void *block, size_t bytes)
{
    return end_allocation(thread_enter(STATE_IN_MALLOC), block,
                          (struct request){bytes, WIRE_STREAM_MALLOC, 0});
}

__attribute__((noinline)) void release_generally(void *block)
{
    enum state outer = thread_enter(STATE_IN_FREE);
    if (outer != STATE_OFF)
        account_free(block);
    NEXT(FREE, free)(block);
    thread_leave(outer);
}
