#include "shim/entry/general_path.h"

#include "shim/backends/backend.h"
#include "shim/count/account.h"
#include "shim/entry/late_frees.h"

#include <stdlib.h>

void *end_allocation(enum state outer, void *block, struct request request)
{
    bool was_checkpoint = block && account_allocation(block, request);
    thread_leave(outer);
    if (was_checkpoint)
        late_frees_finish();
    return block;
}

__attribute__((noinline)) void *finish_allocation(void *block, size_t bytes, enum state outer)
{
    return end_allocation(outer, block, (struct request){bytes, WIRE_STREAM_MALLOC, 0});
}

__attribute__((noinline)) void finish_free(void *block, enum state outer)
{
    bool is_large = account_free(block);
    NEXT(FREE, free)(block);
    if (is_large)
        account_after_large_free();
    thread_leave(outer);
}
