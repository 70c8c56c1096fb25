#include "shim/process/startup.h"

#include "shim/backends/backend.h"
#include "shim/base/bookkeeping.h"
#include "shim/base/identity.h"
#include "shim/base/imports.h"
#include "shim/base/settings.h"
#include "shim/base/system.h"
#include "shim/base/thread.h"
#include "shim/base/trace_file.h"
#include "shim/base/tracing.h"
#include "shim/count/size_table.h"
#include "shim/count/slots.h"
#include "shim/measure/arenas.h"
#include "shim/pages/census.h"
#include "shim/pages/own_pages.h"
#include "shim/pages/page_sizes.h"
#include "shim/process/attach.h"
#include "shim/process/deep_binding.h"
#include "shim/process/ending.h"
#include "shim/process/fork.h"
#include "shim/process/header.h"
#include "shim/process/memory_calls.h"
#include "shim/process/relaunch.h"
#include "shim/sample/modules.h"
#include "shim/sample/sample_budget.h"
#include "shim/sample/unwind.h"

// The loader's; it points at argc.
extern void *__libc_stack_end;

bool has_started;

static void note_blind_spots(bool backend_granted)
{
    const struct link_map *first = lookup_from(lookup_program(), "malloc").object;
    if (first != lookup_shim()) {
        note_limit(WIRE_LIMIT_BYPASSED, 0);
        system_say("%s has its own malloc ahead of the shim: allocations may not be counted",
                   first == lookup_program() ? identity.name : file_name_of(first->l_name));
    }
    if (!backend_granted)
        note_limit(WIRE_LIMIT_BACKEND_DECLINED, 0);
    if (!backend.owns[ENTRY_USABLE_SIZE])
        note_limit(WIRE_LIMIT_NO_USABLE_SIZE, 0);
    if (!UNWIND_IS_BUILT)
        note_limit(WIRE_LIMIT_NO_STACKS, 0);
}

static void start_tracing(const struct launch *launch)
{
    backend_describe();
    settings_pin_paths(launch);
    bool backend_granted = relaunch_if_needed(launch);
    long result = trace_file_create();
    if (result < 0) {
        system_say("not tracing %s: cannot create a trace in %.300s: %s", identity.name,
                   trace_file_directory(), system_error_text(result));
        return;
    }
    identity_read_rest(launch);
    trace.header->control.sample_bytes = settings.sample_bytes;
    trace.header->control.sample_is_fixed = settings.sample_is_fixed;
    tracing_move_to_wiped_page();
    header_publish(false);
    note_blind_spots(backend_granted);

    own_pages_start();
    size_table_start(!backend.traits.may_not_round_up);
    if (backend.shortcut == SHORTCUT_TABLE && !settings.full)
        page_sizes_start();
    census_start();
    sample_budget_update();
    modules_start();
    arenas_find_main();
    memory_calls_start();
    deep_binding_start();
    slots_start();
    fork_start();
    ending_start();
}

// A sanitizer checks the shim's memory as the program's, and its heap says nothing of the real one.
static bool is_to_be_traced(void)
{
    if (!settings.selected || !backend_is_sanitizer())
        return settings.selected;
    system_say("not tracing %s: it runs with a sanitizer; trace a build without one",
               identity.name);
    return false;
}

// `environ` is not set yet when the shim's constructor runs first, but the stack is as the kernel
// left it: argc, argv, NULL, envp.
static void choose_and_start(void)
{
    long *stack = __libc_stack_end;
    struct launch launch = {(char **)stack + 1, (char **)stack + 2 + *stack};
    identity_read_name(&launch);
    settings_read(&launch);
    if (is_to_be_traced())
        start_tracing(&launch);
    else
        backend_step_aside();
}

// Not inlined, so that no import is loaded before it is bound.
__attribute__((noinline)) static void bind_and_start(void)
{
    bool is_late = lookup_shim_is_late();
    backend_bind(is_late);
    has_started = true;
    int saved_errno = errno;
    if (is_late)
        attach_prepare();
    else
        choose_and_start();
    errno = saved_errno;
}

void startup(void)
{
    BOOKKEEPING;
    enum state outer = self.state;
    self.state = STATE_IN_SHIM;
    imports_bind();
    bind_and_start();
    self.state = outer;
}

void startup_attach_thread(void)
{
    startup_if_needed();
    slots_attach_thread();
}

__attribute__((constructor)) static void attach_first_thread(void)
{
    if (self.state == STATE_NEW)
        startup_attach_thread();
}
