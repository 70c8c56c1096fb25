#include "shim/base/tracing.h"

#include "shim/base/clock.h"
#include "shim/base/system.h"

#include <sys/mman.h>

static bool unwiped_flag;
bool *tracing = &unwiped_flag;
bool tracing_is_late;

void tracing_move_to_wiped_page(void)
{
    long page = system_map_private(page_bytes);
    if (system_failed(page))
        return;
    system_call(madvise, page, page_bytes, MADV_WIPEONFORK);
    tracing = (bool *)page;
}

// An exit in another thread is the truer end.
void tracing_stop(void)
{
    struct wire_process *process = &trace.header->process;
    process->end_ns = clock_ns();
    uint32_t state = load_acquire(&process->state);
    while (state != WIRE_EXITED && !compare_and_swap(&process->state, &state, WIRE_DETACHED))
        continue;
    __atomic_store_n(tracing, false, __ATOMIC_SEQ_CST);
}
