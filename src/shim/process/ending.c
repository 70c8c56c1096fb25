#include "shim/process/ending.h"

#include "shim/base/bookkeeping.h"
#include "shim/base/clock.h"
#include "shim/base/share.h"
#include "shim/base/system.h"
#include "shim/base/thread.h"
#include "shim/base/tracing.h"
#include "shim/count/stream.h"
#include "shim/measure/ticks.h"

#include <stdlib.h>

// A vfork child ends in its parent's memory. Under a seccomp filter there is no way to ask.
static bool owns_trace(void)
{
    if (!is_tracing())
        return false;
    long pid = system_call(getpid, 0);
    return pid < 0 || pid == trace.header->process.pid;
}

// A shell tries each directory of its PATH in turn, and one last tick will do for all of them.
static void note_last_figures(void)
{
    struct wire_process *process = &trace.header->process;
    if (!process->end_ns || clock_ns() > process->end_ns + 10 * MS_NS)
        ticks_take_now(WIRE_TICK_AT_EXIT);
    thread_read_name();
    process->end_ns = clock_ns();
}

void ending_mark_exit(int status)
{
    BOOKKEEPING;
    if (!owns_trace() || load_acquire(&trace.header->process.state) == WIRE_EXITED)
        return;
    note_last_figures();
    trace.header->process.exit_status = status & 0xff;
    store_release(&trace.header->process.state, WIRE_EXITED);
    stream_before_end();
    share_at_exit(sections_resident_bytes());
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    ending_mark_exit(status);
}

// Registered before any other, so it runs after all of them and after the destructors.
void ending_start(void)
{
    on_exit(at_exit, NULL);
}

// An exit in another thread, or in the code that a handler has interrupted, is never undone.
static bool change_state(uint32_t from, enum wire_state to)
{
    return compare_and_swap(&trace.header->process.state, &from, to);
}

enum wire_state ending_expect(enum wire_state state)
{
    BOOKKEEPING;
    if (!owns_trace())
        return WIRE_RUNNING;
    note_last_figures();
    if (!change_state(WIRE_RUNNING, state))
        return WIRE_RUNNING;
    stream_before_end();
    return state;
}

int ending_carry_on(enum wire_state marked, int result)
{
    BOOKKEEPING;
    if (is_tracing())
        change_state(marked, WIRE_RUNNING);
    return result;
}
