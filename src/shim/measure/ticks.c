#include "shim/measure/ticks.h"

#include "shim/base/clock.h"
#include "shim/base/identity.h"
#include "shim/base/thread.h"
#include "shim/base/tracing.h"
#include "shim/base/try_lock.h"
#include "shim/measure/limit_watch.h"
#include "shim/measure/surveys.h"
#include "shim/measure/timeline.h"
#include "shim/measure/vitals.h"
#include "shim/sample/sample_budget.h"
#include "wire/less.h"

// Regular ticks come a twentieth of the run's age apart, within these bounds. With over 800
// threads, each of which a tick must visit, they come further apart.
static const uint64_t MIN_INTERVAL_NS = 10 * MS_NS, MAX_INTERVAL_NS = 100 * MS_NS;
static const uint64_t FIRST_PERIOD_NS = 250 * MS_NS;

// How long one call of the host may be held up: as a rule, when the memory is about to go, and at
// the exit, which holds up nobody.
static const uint64_t SLICE_NS = 250 * US_NS, LAST_CHANCE_NS = 600 * US_NS,
                      EXIT_SLICE_NS = 200 * MS_NS;

// A survey of a new peak gets longer still before a large release, after which it cannot be had:
// less than the kernel will take to free the pages.
static const uint64_t PEAK_NS_PER_MIB = 16 * US_NS, MAX_PEAK_NS = 50 * MS_NS;

// Other ticks and surveys spend a credit that grows by 1 part in 400 of the time that passes.
// Marks may run up twice the debt, so that they are served when nothing else is.
enum { BUDGET_PARTS = 400, MAX_DEBT_NS = 40 * 1000 * 1000 };

// A change of live bytes calls for a tick when it is 1 part in this many.
enum { STEP_PARTS = 32 };

// A slice that was cut short by preemption gets this many tries, and one more for each millisecond
// of its length.
enum { MAX_TURNS = 3 };

// What every checkpoint reads. Only a tick writes it.
static _Alignas(64) struct {
    uint64_t due_ns;
    int64_t low_bytes, high_bytes; // of the published live bytes
    uint64_t release_bytes, release_due_ns;
} trigger;

static _Alignas(64) struct try_lock lock;
static struct timeline timeline;
static uint64_t debt_ns, debt_time_ns;
static uint64_t next_tick_ns, last_tick_ns;
static int64_t highest_live_bytes;

static bool has_credit(uint64_t now_ns)
{
    uint64_t repaid_ns = (now_ns - debt_time_ns) / BUDGET_PARTS;
    debt_ns -= repaid_ns < debt_ns ? repaid_ns : debt_ns;
    debt_time_ns += repaid_ns * BUDGET_PARTS;
    return debt_ns < MAX_DEBT_NS;
}

// The wall clock also runs while a thread is preempted, which on a busy machine would spend the
// credit, and cut slices short, for work that was never done.
static uint64_t thread_cpu_ns(void)
{
    return clock_absolute_ns(CLOCK_THREAD_CPUTIME_ID);
}

// Without credit only growth by an eighth past all earlier ticks counts, which cannot go on for
// long, and a large release no more often than the shortest interval.
static void set_triggers(uint64_t now_ns, bool has_ticked)
{
    uint64_t interval_ns = now_ns / 20;
    interval_ns = interval_ns < MIN_INTERVAL_NS   ? MIN_INTERVAL_NS
                  : interval_ns > MAX_INTERVAL_NS ? MAX_INTERVAL_NS
                                                  : interval_ns;
    uint64_t affordable_ns = vitals_crowd_ns() * BUDGET_PARTS;
    interval_ns = affordable_ns > interval_ns ? affordable_ns : interval_ns;
    int64_t live_bytes = load_relaxed(&trace.header->live_bytes);
    int64_t step_bytes = live_bytes / STEP_PARTS > TICKS_MIN_STEP_BYTES ? live_bytes / STEP_PARTS
                                                                        : TICKS_MIN_STEP_BYTES;
    highest_live_bytes = live_bytes > highest_live_bytes ? live_bytes : highest_live_bytes;
    bool credit = has_credit(now_ns);

    if (has_ticked)
        next_tick_ns = now_ns + interval_ns;
    store_relaxed(&trigger.due_ns, surveys_are_under_way() ? 0 : next_tick_ns);
    store_relaxed(&trigger.low_bytes, credit ? live_bytes - step_bytes : INT64_MIN);
    store_relaxed(&trigger.high_bytes,
                  step_bytes + (credit ? live_bytes : highest_live_bytes / 8 * 9));
    store_relaxed(&trigger.release_bytes, (uint64_t)step_bytes);
    store_relaxed(&trigger.release_due_ns, credit ? 0 : now_ns + MIN_INTERVAL_NS);
}

static void take_tick(struct wire_tick *tick, uint32_t flags)
{
    vitals_read(tick);
    tick->flags |= flags;
    timeline.section = WIRE_TICKS;
    timeline.first_period_ns = FIRST_PERIOD_NS;
    timeline.keeps_troughs = true;
    timeline_add(&timeline, tick, tick);
    sample_budget_review(tick->user_ns + tick->system_ns);
}

struct occasion {
    enum whereabouts whereabouts;
    uint64_t slice_ns;
    uint64_t release_bytes; // that are about to go
    bool wants_survey;
    bool holds_up_nobody;
    uint32_t flags;
};

static uint64_t last_chance_ns(const struct wire_tick *tick, uint64_t release_bytes)
{
    uint64_t bytes = release_bytes < tick->rss_anon_bytes ? release_bytes : tick->rss_anon_bytes;
    uint64_t ns = surveys_are_at_peak() ? bytes / MIB * PEAK_NS_PER_MIB : 0;
    return ns < MAX_PEAK_NS ? ns : MAX_PEAK_NS;
}

// Returns how long a survey may go on after it.
static uint64_t tick_for(const struct occasion *occasion, uint64_t now_ns)
{
    struct wire_tick tick;
    take_tick(&tick, occasion->flags);
    identity_follow_title(&trace.header->process);
    uint64_t spent_ns = vitals_crowd_ns() + limit_watch_follow(&tick);
    surveys_follow(&tick);
    if (occasion->wants_survey ||
        (!surveys_are_under_way() && surveys_are_due(&tick, has_credit(now_ns))))
        surveys_begin(&tick);
    return wire_less(occasion->slice_ns, spent_ns) + last_chance_ns(&tick, occasion->release_bytes);
}

// A vfork child runs in this memory, but its accounts are another process's.
static void work(struct occasion occasion)
{
    uint64_t start_ns = clock_ns();
    if (system_call(getpid, 0) != trace.header->process.pid) {
        sample_budget_update();
        set_triggers(start_ns, true);
        return;
    }
    uint64_t start_cpu_ns = thread_cpu_ns();
    bool wants_tick = !surveys_are_under_way() || occasion.wants_survey || occasion.release_bytes ||
                      start_ns >= next_tick_ns;
    if (wants_tick)
        occasion.slice_ns = tick_for(&occasion, start_ns);
    uint64_t turns = MAX_TURNS + occasion.slice_ns / MS_NS;
    for (uint64_t turn = 0; turn < turns && surveys_are_under_way(); turn++) {
        uint64_t spent_ns = turn ? thread_cpu_ns() - start_cpu_ns : 0;
        if (spent_ns >= occasion.slice_ns)
            break;
        surveys_continue(clock_ns() + occasion.slice_ns - spent_ns, occasion.whereabouts);
    }
    uint64_t end_ns = clock_ns();
    if (!occasion.holds_up_nobody) {
        debt_ns += thread_cpu_ns() - start_cpu_ns;
        raise_shared(&trace.header->longest_pause_ns, end_ns - start_ns);
    }
    set_triggers(end_ns, wants_tick);
    if (last_tick_ns && end_ns >= last_tick_ns)
        tracing_stop();
}

static void work_and_release(struct occasion occasion)
{
    enum state outer = self.state;
    self.state = STATE_IN_SHIM;
    work(occasion);
    self.state = outer;
    try_lock_release(&lock);
}

static inline bool is_due(void)
{
    int64_t live_bytes = load_relaxed(&trace.header->live_bytes);
    return live_bytes <= load_relaxed(&trigger.low_bytes) ||
           live_bytes >= load_relaxed(&trigger.high_bytes) ||
           clock_coarse_ns() >= load_relaxed(&trigger.due_ns);
}

void ticks_poll(enum whereabouts whereabouts)
{
    if (unlikely(is_due()) && try_lock_take(&lock))
        work_and_release((struct occasion){.whereabouts = whereabouts, .slice_ns = SLICE_NS});
}

// A release of less than a step is the last chance only if it is one of many.
void ticks_before_release(uint64_t bytes)
{
    bool matters = bytes >= load_relaxed(&trigger.release_bytes)
                       ? clock_coarse_ns() >= load_relaxed(&trigger.release_due_ns)
                       : bytes >= TICKS_MIN_STEP_BYTES && is_due();
    if (matters && try_lock_take(&lock))
        work_and_release((struct occasion){
            .whereabouts = MAYBE_IN_ALLOCATOR, .slice_ns = LAST_CHANCE_NS, .release_bytes = bytes});
}

void ticks_take_now(uint32_t flags)
{
    bool has_budget =
        load_relaxed(&debt_ns) <
        2 * (uint64_t)MAX_DEBT_NS + (clock_ns() - load_relaxed(&debt_time_ns)) / BUDGET_PARTS;
    if (flags & WIRE_TICK_AT_EXIT ? ticks_hold() : has_budget && try_lock_take(&lock))
        work_and_release((struct occasion){
            .whereabouts = MAYBE_IN_ALLOCATOR,
            .slice_ns = flags & WIRE_TICK_AT_EXIT ? EXIT_SLICE_NS : LAST_CHANCE_NS,
            .wants_survey = true,
            .holds_up_nobody = flags & WIRE_TICK_AT_EXIT,
            .flags = flags,
        });
}

void ticks_take_whole_survey(void)
{
    if (!ticks_hold())
        return;
    vitals_measure_shim();
    work_and_release((struct occasion){.whereabouts = MAYBE_IN_ALLOCATOR,
                                       .slice_ns = EXIT_SLICE_NS,
                                       .wants_survey = true,
                                       .holds_up_nobody = true});
}

void ticks_stop_tracing_at(uint64_t time_ns)
{
    last_tick_ns = time_ns;
}

bool ticks_hold(void)
{
    enum { YIELDS = 200 };
    return try_lock_insist(&lock, YIELDS);
}

void ticks_release(void)
{
    try_lock_release(&lock);
}

void ticks_reset(void)
{
    memset(&trigger, 0, sizeof trigger);
    memset(&timeline, 0, sizeof timeline);
    debt_ns = debt_time_ns = next_tick_ns = 0;
    highest_live_bytes = 0;
    vitals_reset();
    surveys_reset();
    limit_watch_reset();
    try_lock_release(&lock);
}
