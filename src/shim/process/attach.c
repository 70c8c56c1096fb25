#include "shim/process/attach.h"

#include "shim/backends/backend.h"
#include "shim/base/bookkeeping.h"
#include "shim/base/clock.h"
#include "shim/base/identity.h"
#include "shim/base/settings.h"
#include "shim/base/trace_file.h"
#include "shim/count/size_table.h"
#include "shim/count/slots.h"
#include "shim/measure/ticks.h"
#include "shim/pages/census.h"
#include "shim/pages/own_pages.h"
#include "shim/pages/page_sizes.h"
#include "shim/pages/ranges.h"
#include "shim/process/ending.h"
#include "shim/process/fork.h"
#include "shim/process/header.h"
#include "shim/process/loader_lock.h"
#include "shim/process/retire.h"
#include "shim/process/seed.h"
#include "shim/process/wiring.h"
#include "shim/sample/modules.h"
#include "shim/sample/sample_budget.h"
#include "shim/sample/sites.h"
#include "shim/sample/unwind.h"

#include <stdio.h>

enum { MOST_VARIABLES = 8 };

// Never unmapped, so a tool may write to it at any time. NULL if there was no room for it.
static struct wire_mailbox *mailbox;

static uint64_t latest_start_ns;

void attach_prepare(void)
{
    static char unread[1];
    system_keep_messages(unread, sizeof unread);
    backend_describe();
    long address = system_map_private(sizeof *mailbox);
    if (system_failed(address) || visits_start() < 0)
        address = 0;
    mailbox = (struct wire_mailbox *)address;
    tracing_move_to_wiped_page();
    tracing_is_late = true;
    if (mailbox)
        system_keep_messages(mailbox->message, sizeof mailbox->message);
}

// None of this can be taken back, and all of it does nothing while there is no trace.
static void hook_once(void)
{
    static bool is_hooked;
    if (is_hooked)
        return;
    is_hooked = true;
    size_table_start(!backend.traits.may_not_round_up);
    if (backend.shortcut == SHORTCUT_TABLE)
        page_sizes_start();
    slots_start();
    fork_start();
    ending_start();
}

static void read_request(struct wire_request *request)
{
    char *variables[MOST_VARIABLES + 1] = {NULL}, *text = request->variables;
    memset(text + sizeof request->variables - 2, 0, 2);
    for (size_t i = 0; i < MOST_VARIABLES && *text; i++, text += strlen(text) + 1)
        variables[i] = text;
    settings = (struct settings){0};
    settings_read(&(struct launch){.argv = &variables[MOST_VARIABLES], .envp = variables});
    memcpy(settings.directory, request->directory, sizeof settings.directory - 1);
    snprintf(settings.shim_path, sizeof settings.shim_path, "%s", lookup_shim()->l_name);
    identity_adopt(&request->process);
}

// All calls are led here before any is counted, or a block's free could be missed.
static long connect_and_create(void)
{
    long result = wiring_connect();
    if (result < 0) {
        system_say("its symbol tables cannot be made writable: %s", system_error_text(result));
        return result;
    }
    result = trace_file_create();
    if (result < 0) {
        system_say("it cannot create a trace in %.300s: %s", trace_file_directory(),
                   system_error_text(result));
        return result;
    }
    clock_restart();
    own_pages_start();
    ranges_reindex();
    census_reindex();
    sites_reindex();
    seed_ranges(&mailbox->seed);
    ranges_unmap((uintptr_t)mailbox, page_ceiling((uintptr_t)(mailbox + 1)));
    modules_start();
    return 0;
}

static void begin_tracing(void)
{
    struct wire_header *header = trace.header;
    header->control.sample_bytes = settings.sample_bytes;
    header->control.sample_is_fixed = settings.sample_is_fixed;
    header->attachment = mailbox->request.attachment;
    header->attachment.older = seed_blocks(&mailbox->seed);
    sample_budget_reset();
    note_limit(WIRE_LIMIT_NO_REDIRECT, 0);
    if (!UNWIND_IS_BUILT)
        note_limit(WIRE_LIMIT_NO_STACKS, 0);
    ticks_stop_tracing_at(mailbox->request.duration_ns);
    visits_trace_number++;
    header_publish(false);
    latest_start_ns = header->process.start_monotonic_ns;
}

static void survey_now(void)
{
    BOOKKEEPING;
    if (is_tracing())
        ticks_take_whole_survey();
}

static enum wire_outcome clear_away(void)
{
    if (!visits_are_over())
        return WIRE_BUSY;
    retire_trace();
    long result = loader_lock_run(wiring_disconnect);
    if (result < 0)
        system_say("its calls still pass through the shim: %s", system_error_text(result));
    return result < 0 ? WIRE_IMPOSSIBLE : WIRE_DONE;
}

static enum wire_outcome start(void)
{
    BOOKKEEPING;
    hook_once();
    read_request(&mailbox->request);
    bool has_trace = loader_lock_run(connect_and_create) == 0;
    if (has_trace)
        begin_tracing();
    else
        loader_lock_run(wiring_disconnect);
    system_discard(&mailbox->seed, sizeof mailbox->seed);
    survey_now();
    return has_trace ? WIRE_DONE : WIRE_IMPOSSIBLE;
}

static enum wire_outcome stop(uint64_t start_monotonic_ns)
{
    if (start_monotonic_ns && start_monotonic_ns != latest_start_ns)
        return WIRE_NEEDLESS;
    bool had_trace = trace_file_is_mapped();
    survey_now();
    if (is_tracing())
        tracing_stop();
    enum wire_outcome outcome = clear_away();
    return outcome == WIRE_DONE && !had_trace ? WIRE_NEEDLESS : outcome;
}

// A trace that has run out of time, or whose tool was killed, may still have to be cleared away.
static long obey(enum wire_order order, uint64_t argument)
{
    if (order == WIRE_ORDER_OPEN)
        return (long)mailbox;
    mailbox->message[0] = '\0';
    if (order == WIRE_ORDER_STOP)
        return stop(argument);
    enum wire_outcome outcome = is_tracing() ? WIRE_NEEDLESS : clear_away();
    return outcome == WIRE_DONE ? start() : outcome;
}

long attach_obey(enum wire_order order, uint64_t argument)
{
    if (!tracing_is_late)
        return WIRE_PRELOADED;
    if (!mailbox)
        return WIRE_IMPOSSIBLE;
    enum state outer = self.state;
    if (bookkeeping_is_interrupted() || !try_lock_take(&retire_lock))
        return WIRE_BUSY;
    thread_set_state(STATE_IN_SHIM);
    long outcome = obey(order, argument);
    thread_set_state(outer);
    try_lock_release(&retire_lock);
    return outcome;
}
