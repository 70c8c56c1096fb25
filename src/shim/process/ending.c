#include "shim/process/ending.h"

#include "shim/base/clock.h"
#include "shim/base/system.h"
#include "shim/base/thread.h"
#include "shim/base/tracing.h"
#include "shim/count/stream.h"
#include "shim/measure/ticks.h"
#include "shim/process/housekeeping.h"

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
static void mark_end(enum wire_state state, int status)
{
    struct wire_process *process = &trace.header->process;
    if (!process->end_ns || clock_ns() > process->end_ns + 10 * MS_NS)
        ticks_take_now(WIRE_TICK_AT_EXIT);
    thread_read_name();
    process->exit_status = status & 0xff;
    process->end_ns = clock_ns();
    store_release(&process->state, state);
    stream_before_end();
}

void ending_mark_exit(int status)
{
    if (!owns_trace() || load_acquire(&trace.header->process.state) == WIRE_EXITED)
        return;
    mark_end(WIRE_EXITED, status);
    housekeeping_at_exit();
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

bool ending_expect(enum wire_state state)
{
    bool marks = owns_trace();
    if (marks)
        mark_end(state, 0);
    return marks;
}

int ending_carry_on(bool marked, int result)
{
    if (marked && is_tracing())
        store_release(&trace.header->process.state, WIRE_RUNNING);
    return result;
}
