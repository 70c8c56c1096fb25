// The parent goes on writing its shared mapping after the fork, so what the child inherits is
// copied to private memory just before. Other threads do not stop for that: the child's figures may
// be off by the calls that they make in between.
#include "shim/process/fork.h"

#include "shim/base/bookkeeping.h"
#include "shim/base/clock.h"
#include "shim/base/system.h"
#include "shim/base/trace_file.h"
#include "shim/base/tracing.h"
#include "shim/count/slots.h"
#include "shim/count/stream.h"
#include "shim/kernel/idle_range.h"
#include "shim/kernel/kernel_totals.h"
#include "shim/measure/ticks.h"
#include "shim/pages/census.h"
#include "shim/pages/ranges.h"
#include "shim/process/header.h"
#include "shim/process/retire.h"
#include "shim/process/stand_in.h"
#include "shim/sample/history.h"
#include "shim/sample/live_samples.h"
#include "shim/sample/sample_budget.h"
#include "shim/sample/sampler.h"
#include "shim/sample/side_stack.h"
#include "shim/sample/sites.h"
#include "shim/sample/unwind.h"

#include <pthread.h>
#include <sys/mman.h>

// Each is measured before the ones that its records refer to.
static const enum wire_section_id INHERITED_SECTIONS[] = {
    WIRE_SAMPLES, WIRE_RANGES, WIRE_SITES, WIRE_FRAMES, WIRE_MODULES, WIRE_ARENAS, WIRE_CENSUS,
};

struct snapshot {
    size_t bytes;
    bool has_ranges;
    struct wire_control control;
    struct wire_limit limits[WIRE_MAX_LIMITS];
    struct wire_threshold_drift drift;
    struct wire_class_counts live[WIRE_SIZE_CLASSES];
    struct {
        const void *records;
        uint32_t count;
    } sections[WIRE_SECTIONS];
};

// The fork that this thread is making. Between the handlers a signal handler may begin another,
// which renews the copies and leaves them for the outermost to drop.
//      depth = 0  implies  all the rest is 0
static PER_THREAD struct pending_fork {
    unsigned depth;
    bool holds_ranges;
    struct snapshot *snapshot;
    void *stand_in;
} pending;

static size_t bytes_of(enum wire_section_id id, uint32_t count)
{
    return (size_t)count * trace.header->sections[id].record_bytes;
}

static struct snapshot *take_snapshot(bool holds_ranges)
{
    uint32_t counts[WIRE_SECTIONS] = {0};
    size_t bytes = sizeof(struct snapshot);
    for (size_t i = 0; i < LENGTH_OF(INHERITED_SECTIONS); i++) {
        enum wire_section_id id = INHERITED_SECTIONS[i];
        counts[id] = id == WIRE_RANGES && !holds_ranges ? 0 : section_count(id);
        bytes += bytes_of(id, counts[id]);
    }
    long address = system_call(mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (system_failed(address))
        return NULL;

    struct snapshot *snapshot = (struct snapshot *)address;
    snapshot->bytes = bytes;
    snapshot->has_ranges = holds_ranges;
    snapshot->control = trace.header->control;
    snapshot->drift = trace.header->drift;
    memcpy(snapshot->limits, trace.header->limits, sizeof snapshot->limits);
    char *end = (char *)(snapshot + 1);
    for (enum wire_section_id id = 0; id < WIRE_SECTIONS; id++) {
        snapshot->sections[id].records = end;
        snapshot->sections[id].count = counts[id];
        end = mempcpy(end, section_record(id, 0), bytes_of(id, counts[id]));
    }
    if (section_count(WIRE_INHERITED))
        memcpy(snapshot->live, trace.inherited, sizeof snapshot->live);
    for (uint32_t slot = 0; slot < section_count(WIRE_SLOTS); slot++)
        wire_add_slot(snapshot->live, &trace.slots[slot],
                      trace.header->backend.block_overhead_bytes);
    return snapshot;
}

static void drop_snapshot(struct snapshot *snapshot)
{
    if (snapshot)
        system_call(munmap, snapshot, snapshot->bytes);
}

static void prepare(bool is_interrupting)
{
    enum { YIELDS = 100 };
    pending.depth++;
    if (!is_tracing())
        return;
    if (is_interrupting) {
        stand_in_drop(pending.stand_in);
        pending.stand_in = stand_in_make();
        return;
    }
    if (tracing_is_late)
        return;
    drop_snapshot(pending.snapshot);
    pending.holds_ranges = pending.holds_ranges || ranges_hold(YIELDS);
    pending.snapshot = take_snapshot(pending.holds_ranges);
    if (!pending.snapshot)
        note_limit(WIRE_LIMIT_CHILD_UNTRACED, system_is_forbidden ? -EPERM : -ENOMEM);
}

// The depth is already 0 in a child that has returned into the fork that a handler interrupted.
static void resume_parent(bool is_interrupting)
{
    (void)is_interrupting;
    if (!pending.depth || --pending.depth)
        return;
    if (pending.holds_ranges && is_tracing())
        ranges_release();
    drop_snapshot(pending.snapshot);
    stand_in_drop(pending.stand_in);
    pending = (struct pending_fork){0};
}

static bool restore(enum wire_section_id id, const void *records, uint32_t count)
{
    bool fits = section_extend(id, count);
    if (fits)
        memcpy(section_record(id, 0), records, bytes_of(id, count));
    return fits;
}

static void restore_header(const struct snapshot *snapshot)
{
    struct wire_header *header = trace.header;
    header->control.sample_bytes = snapshot->control.sample_bytes;
    header->control.sample_is_fixed = snapshot->control.sample_is_fixed;
    header->drift = snapshot->drift;
    header->drift.time_ns = 0;
    for (unsigned limit = 0; limit < WIRE_LIMITS; limit++)
        if (snapshot->limits[limit].times && limit != WIRE_LIMIT_CHILD_UNTRACED &&
            limit != WIRE_LIMIT_NO_SPACE)
            header->limits[limit] = (struct wire_limit){0, 1, snapshot->limits[limit].error};
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++)
        header->live_bytes +=
            (int64_t)(snapshot->live[i].usable_bytes - snapshot->live[i].freed_bytes);
    header->peak_live_bytes = header->live_bytes;
    restore(WIRE_INHERITED, snapshot->live, WIRE_SIZE_CLASSES);
}

// The private indexes were copied at the fork, later than the records, so they are built again.
static void restore_tables(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < LENGTH_OF(INHERITED_SECTIONS); i++) {
        enum wire_section_id id = INHERITED_SECTIONS[i];
        if (id != WIRE_SAMPLES &&
            !restore(id, snapshot->sections[id].records, snapshot->sections[id].count) &&
            id == WIRE_CENSUS)
            census_stop();
    }
    if (!snapshot->has_ranges)
        note_limit(WIRE_LIMIT_RANGES_LOST, 0);
    for (uint32_t arena = 0; arena < section_count(WIRE_ARENAS); arena++)
        trace.arenas[arena] = (struct wire_arena){.address = trace.arenas[arena].address};
    ranges_reindex();
    census_reindex();
    sites_reindex();
    unwind_forget();
    live_samples_reset();
    history_reset();

    const struct wire_sample *samples = snapshot->sections[WIRE_SAMPLES].records;
    for (uint32_t i = 0; i < snapshot->sections[WIRE_SAMPLES].count; i++)
        if (wire_is_sealed(&samples[i], sizeof *samples))
            sampler_inherit(samples[i]);
}

static void start_own_trace(const struct snapshot *snapshot)
{
    thread_switch_off();
    stream_after_fork();
    long result = snapshot ? trace_file_create() : -EPERM;
    if (result < 0) {
        if (snapshot)
            note_limit(WIRE_LIMIT_CHILD_UNTRACED, result);
        trace_file_abandon();
        return;
    }
    clock_restart();
    restore_header(snapshot);
    restore_tables(snapshot);
    side_stack_after_fork();
    idle_range_after_fork();
    kernel_totals_after_fork();
    ticks_reset();
    sample_budget_reset();
    header_publish(true);
    slots_after_fork();
}

// A handler that forked before its own process got here has a child that comes here twice.
static bool has_own_trace(void)
{
    return !pending.depth && is_tracing() && system_call(getpid, 0) == trace.header->process.pid;
}

static void start_child(bool is_interrupting)
{
    if (has_own_trace())
        return;
    struct pending_fork made = pending;
    pending = (struct pending_fork){0};
    *tracing = false;
    system_after_fork();
    if (is_interrupting) {
        stand_in_install(made.stand_in);
    } else {
        stand_in_drop(made.stand_in);
        if (tracing_is_late)
            retire_in_child();
        else
            start_own_trace(made.snapshot);
    }
    drop_snapshot(made.snapshot);
}

// Signals wait for each step, but not for the fork itself, which may wait for the host's locks.
static void take_step(void (*step)(bool is_interrupting))
{
    bool is_interrupting = bookkeeping_is_interrupted();
    uint64_t mask = 0;
    bool has_blocked = system_block_signals(&mask);
    {
        BOOKKEEPING;
        step(is_interrupting);
    }
    if (has_blocked)
        system_restore_signals(mask);
}

static void before_fork(void)
{
    take_step(prepare);
}

static void in_parent(void)
{
    take_step(resume_parent);
}

static void in_child(void)
{
    take_step(start_child);
}

void fork_start(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}
