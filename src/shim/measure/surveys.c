#include "shim/measure/surveys.h"

#include "shim/backends/backend.h"
#include "shim/backends/glibc_chunk.h"
#include "shim/base/clock.h"
#include "shim/base/system.h"
#include "shim/measure/arenas.h"
#include "shim/measure/timeline.h"
#include "shim/measure/vitals.h"
#include "shim/pages/census.h"
#include "shim/pages/own_pages.h"
#include "shim/pages/ranges.h"
#include "shim/pages/releases.h"
#include "shim/sample/side_stack.h"
#include "shim/sample/unwind.h"
#include "wire/less.h"
#include "wire/survey.h"

// Regular surveys take at most 1 part in 1,000 of the time, and come at least a second apart. The
// allocator's statistics may take 1 part in 200.
enum { REGULAR_PARTS = 1000, STATISTICS_PARTS = 200 };
static const uint64_t FIRST_PERIOD_NS = SECOND_NS;

// RSS is at a new peak when it is one part in this many above the last, with credit and without.
enum { PEAK_PARTS = 50, DEAR_PEAK_PARTS = 10 };

// How far a survey's closing tick may run past the end of a slice.
static const uint64_t OVERRUN_NS = 150 * US_NS;

// Less than this is no finding, so nothing extra is spent on explaining it.
static const uint64_t NOTABLE_BYTES = 16 * MIB;
enum { NOTABLE_THREADS = 8 };

static struct wire_surveyor surveyor;
static struct timeline timeline;

static struct {
    bool under_way;
    bool is_walked; // and only its closing tick is missing
    bool is_blind;  // the process may not ask which of its pages are resident
    bool map_was_busy;
    struct wire_tick first; // when the current survey began
    struct wire_tick last;  // of the latest one, written or not
    uint64_t spent_ns, due_ns;
    uint64_t caches_due_ns, cache_bytes;
    int64_t most_free_bytes;
    bool knows_caches;
} progress;

static bool next_range(void *context, uint64_t address, struct wire_range *range)
{
    (void)context;
    progress.map_was_busy = !ranges_hold(1);
    if (progress.map_was_busy)
        return false;
    bool found = ranges_next(address, range);
    ranges_release();
    return found;
}

static bool residency(void *context, uint64_t address, size_t pages, unsigned char *resident)
{
    (void)context;
    return own_pages_residency(address, pages, resident);
}

static bool written(void *context, uint64_t address, size_t pages, unsigned char *resident)
{
    (void)context;
    return own_pages_written(address, pages, resident);
}

static uint64_t window(void *context, uint64_t number)
{
    (void)context;
    return census_window(number);
}

static bool is_lazy(void *context, uint64_t address)
{
    (void)context;
    return releases_is_lazy(address);
}

static uint64_t arena_top(void *context, unsigned arena)
{
    (void)context;
    return arenas_top(arena);
}

static bool read_heap(void *context, uint64_t address, void *copy, size_t bytes)
{
    (void)context;
    return own_pages_read(address, copy, bytes);
}

static bool is_blank(void *context, uint64_t address)
{
    (void)context;
    return own_pages_is_blank(address);
}

static bool differs(int64_t now, int64_t before, unsigned parts)
{
    int64_t allowed = (before > 0 ? before / parts : 0) + (int64_t)MIB;
    return now > before + allowed || now < before - allowed;
}

static bool is_new_peak(const struct wire_tick *tick, unsigned parts)
{
    int64_t rss_bytes = (int64_t)wire_tick_rss_bytes(tick),
            peak_bytes = (int64_t)timeline.peak_rss_bytes;
    return rss_bytes > peak_bytes && differs(rss_bytes, peak_bytes, parts);
}

bool surveys_are_due(const struct wire_tick *tick, bool has_credit)
{
    int64_t rss_bytes = (int64_t)wire_tick_rss_bytes(tick);
    bool has_changed = differs(rss_bytes, (int64_t)wire_tick_rss_bytes(&progress.last), 10) ||
                       differs(tick->live_bytes, progress.last.live_bytes, 10);
    return is_new_peak(tick, has_credit ? PEAK_PARTS : DEAR_PEAK_PARTS) ||
           (has_changed && has_credit) || tick->time_ns >= progress.due_ns;
}

void surveys_begin(const struct wire_tick *tick)
{
    progress.first = progress.last = *tick;
    progress.spent_ns = 0;
    progress.is_walked = false;
    progress.due_ns = tick->time_ns + SECOND_NS;
    progress.under_way = tick->flags & WIRE_TICK_HAS_RSS;
    if (!progress.under_way)
        return;
    progress.is_blind = !own_pages_are_visible();
    arenas_note_break();
    if (!progress.is_blind)
        vitals_measure_shim();
    wire_survey_begin(&surveyor);
}

bool surveys_are_under_way(void)
{
    return progress.under_way;
}

bool surveys_are_at_peak(void)
{
    return progress.under_way && is_new_peak(&progress.first, PEAK_PARTS);
}

// A survey during which RSS moved much, or a quarter of it was allocated or freed, describes no one
// moment.
static bool is_overtaken(const struct wire_tick *tick)
{
    int64_t rss_bytes = (int64_t)wire_tick_rss_bytes(&progress.first);
    return differs((int64_t)wire_tick_rss_bytes(tick), rss_bytes, 20) ||
           differs(rss_bytes + tick->live_bytes - progress.first.live_bytes, rss_bytes, 4);
}

void surveys_follow(const struct wire_tick *tick)
{
    progress.under_way &= !is_overtaken(tick);
}

static void ask_about_caches(void *unused)
{
    (void)unused;
    progress.knows_caches =
        backend.traits.thread_cache_bytes(backend.object, &progress.cache_bytes);
}

// The allocator's statistics take its locks, so they are read only when there is something to
// explain, and never from a stack that passes through the allocator, which may hold those locks.
static void add_thread_caches(struct wire_survey *survey, enum whereabouts whereabouts)
{
    const struct wire_tick *tick = &survey->tick;
    int64_t free_bytes = (int64_t)survey->resident_bytes[WIRE_OWNER_ALLOCATOR] - tick->live_bytes;
    if (!backend.traits.thread_cache_bytes || tick->threads < NOTABLE_THREADS ||
        free_bytes < (int64_t)NOTABLE_BYTES)
        return;
    // Growth by a sixteenth past every earlier question cannot go on for long, so it need not wait.
    bool has_grown = free_bytes > progress.most_free_bytes / 16 * 17;
    if (whereabouts == OUTSIDE_ALLOCATOR &&
        (has_grown || tick->time_ns >= progress.caches_due_ns)) {
        if (has_grown)
            progress.most_free_bytes = free_bytes;
        struct stack stack;
        unwind_stack(&stack);
        uint64_t start_ns = clock_absolute_ns(CLOCK_THREAD_CPUTIME_ID);
        if (stack.count && !stack.through_backend && side_stack_run(ask_about_caches, NULL))
            progress.caches_due_ns =
                tick->time_ns +
                (clock_absolute_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) * STATISTICS_PARTS;
    }
    survey->thread_cache_bytes = progress.cache_bytes;
    survey->flags |= progress.knows_caches ? WIRE_SURVEY_HAS_THREAD_CACHES : 0;
}

static void finish(enum whereabouts whereabouts)
{
    struct wire_survey *survey = &surveyor.survey;
    vitals_read(&survey->tick);
    survey->tick.flags |= progress.first.flags & WIRE_TICK_AT_EXIT;
    progress.under_way = false;
    if (is_overtaken(&survey->tick))
        return;
    add_thread_caches(survey, whereabouts);
    timeline.section = WIRE_SURVEYS;
    timeline.first_period_ns = FIRST_PERIOD_NS;
    timeline_add(&timeline, survey, &survey->tick);
}

// Anonymous memory that took far fewer faults than it has pages came in huge pages.
static bool probes_huge_pages(const struct wire_tick *tick)
{
    bool suspects = tick->rss_anon_bytes > tick->minor_faults * page_bytes + NOTABLE_BYTES &&
                    trace.header->process.huge_pages != WIRE_THP_NEVER;
    // A fork child has its memory without the faults.
    if (suspects && !own_pages_can_be_read() && !trace.header->process.forked)
        note_limit(WIRE_LIMIT_NO_PROBES, 0);
    return suspects && own_pages_can_be_read();
}

static void walk(uint64_t deadline_ns)
{
    struct wire_survey_source source = {
        .page_bytes = page_bytes,
        .next_range = next_range,
        .residency = progress.is_blind ? NULL : residency,
        .written = written,
        .main_stack = wire_main_stack(&trace.header->process, &progress.first),
        .window = census_is_on() ? window : NULL,
        .is_lazy = is_lazy,
        .arena_top = arena_top,
        .glibc = glibc_layout,
        .read = own_pages_can_be_read() ? read_heap : NULL,
        .samples = trace.samples,
        .sample_count = section_count(WIRE_SAMPLES),
        .is_blank = probes_huge_pages(&progress.first) ? is_blank : NULL,
        .anonymous_bytes = progress.first.rss_anon_bytes,
    };
    uint64_t start_ns = clock_ns();
    progress.map_was_busy = false;
    do
        progress.is_walked = wire_survey_step(&surveyor, &source);
    while (!progress.is_walked && !progress.map_was_busy && clock_ns() < deadline_ns);
    if (progress.map_was_busy)
        surveyor.ranges_done = false;

    uint64_t end_ns = clock_ns();
    progress.spent_ns += wire_less(end_ns < deadline_ns ? end_ns : deadline_ns, start_ns);
    if (progress.spent_ns * REGULAR_PARTS > SECOND_NS)
        progress.due_ns = end_ns + progress.spent_ns * REGULAR_PARTS;
}

// With very many threads the closing tick is as long as a slice, and gets one of its own.
void surveys_continue(uint64_t deadline_ns, enum whereabouts whereabouts)
{
    if (!progress.is_walked) {
        walk(deadline_ns);
        if (!progress.is_walked ||
            vitals_crowd_ns() > wire_less(deadline_ns, clock_ns()) + OVERRUN_NS)
            return;
    }
    finish(whereabouts);
}

// Another thread may have been in the middle of a survey.
void surveys_reset(void)
{
    memset(&progress, 0, sizeof progress);
    memset(&timeline, 0, sizeof timeline);
}
