#include "shim/entry/general_path.h"

#include "shim/backends/backend.h"
#include "shim/base/tracing.h"
#include "shim/count/account.h"
#include "shim/count/slots.h"
#include "shim/entry/late_frees.h"

#include <stdlib.h>

// In a later trace a thread may have gained a slot of its own, or lost it.
static void leave(enum state outer)
{
    bool may_differ = tracing_is_late && self.trace_number && outer <= STATE_GENERAL;
    thread_leave(unlikely(may_differ) ? slots_counting_state() : outer);
}

void *end_allocation(enum state outer, void *block, struct request request)
{
    bool was_checkpoint = block && account_allocation(block, request);
    leave(outer);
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
    leave(outer);
}
