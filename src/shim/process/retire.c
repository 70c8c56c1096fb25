#include "shim/process/retire.h"

#include "shim/base/directory.h"
#include "shim/base/lookup.h"
#include "shim/base/trace_file.h"
#include "shim/count/slots.h"
#include "shim/kernel/kernel_totals.h"
#include "shim/measure/ticks.h"
#include "shim/pages/census.h"
#include "shim/pages/ranges.h"
#include "shim/pages/releases.h"
#include "shim/process/wiring.h"
#include "shim/sample/history.h"
#include "shim/sample/live_samples.h"
#include "shim/sample/side_stack.h"
#include "shim/sample/unwind.h"

struct try_lock retire_lock;

// The file goes last, so that a child that is forked meanwhile does all of this again.
void retire_trace(void)
{
    if (!trace_file_is_mapped())
        return;
    census_reset();
    ranges_reset();
    releases_reset();
    live_samples_reset();
    history_reset();
    unwind_forget();
    ticks_reset();
    kernel_totals_after_fork();
    slots_reset();
    trace_file_retire();
}

// If another thread was changing the loader's list, the child's calls still pass through the shim.
void retire_in_child(void)
{
    if (lookup_loader_state()->r_state == RT_CONSISTENT)
        wiring_disconnect();
    side_stack_after_fork();
    directory_after_fork();
    retire_trace();
    try_lock_release(&retire_lock);
}
