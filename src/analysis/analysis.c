#include "analysis/analysis.h"

#include "analysis/blind_spots.h"
#include "analysis/full/exact.h"
#include "analysis/settings.h"
#include "wire/allocators.h"

static const char *backend_name(const struct wire_backend *backend)
{
    if (backend->allocator != WIRE_OTHER_ALLOCATOR)
        return wire_allocator_info(backend->allocator)->name;
    const char *slash = strrchr(backend->path, '/');
    return slash ? slash + 1 : backend->path[0] ? backend->path : "unknown";
}

static void add_ledger(struct analysis *analysis, const struct wire_survey *survey)
{
    const struct totals *totals = &analysis->totals;
    double requested_share =
        totals->usable_bytes ? (double)totals->requested_bytes / (double)totals->usable_bytes : 1;
    struct ledger *ledger = &analysis->ledgers.items[analysis->ledgers.count];
    if (!ledger_from_survey(analysis->trace, survey, fmax(1 - requested_share, 0), ledger))
        return;
    analysis->ledgers.count++;
    analysis->working_ledgers += ledger->time_ns <= analysis->timeline.teardown_ns;
}

// With no survey, a tick still tells files from the rest, and bounds the live bytes.
static void add_ledgers_from_ticks(struct analysis *analysis)
{
    const struct wire_tick *ticks[] = {analysis->timeline.peak, analysis->timeline.end};
    analysis->bare_surveys = g_new0(struct wire_survey, G_N_ELEMENTS(ticks));
    for (size_t i = 0; i < G_N_ELEMENTS(ticks); i++) {
        if (!ticks[i] || (i > 0 && ticks[i] == ticks[i - 1]))
            continue;
        analysis->bare_surveys[i].tick = *ticks[i];
        add_ledger(analysis, &analysis->bare_surveys[i]);
    }
}

// The allocator is asked about its thread caches only now and then, and never by a collector. In
// between, they are taken to keep their share of the free memory.
static void carry_thread_caches(struct ledger *ledgers, size_t count)
{
    const struct ledger *asked = NULL;
    for (struct ledger *ledger = ledgers; ledger < ledgers + count; ledger++) {
        struct figure *caches = &ledger->thread_cache_bytes;
        if (figure_is_observed(*caches) &&
            (!asked || caches->value != asked->thread_cache_bytes.value)) {
            asked = ledger;
        } else if (asked && asked->held_bytes.value > 0) {
            double then = asked->thread_cache_bytes.value;
            double threads =
                (double)ledger->survey->tick.threads / MAX(asked->survey->tick.threads, 1);
            double now = then * fmin(ledger->held_bytes.value / asked->held_bytes.value, threads);
            *caches = (struct figure){now, fabs(now - then)};
        }
    }
}

// RSS often creeps up a little after the program has freed what made the peak. The ledger from
// just before that is the one that explains it.
static const struct ledger *find_peak(const struct ledger *ledgers, size_t count)
{
    const struct ledger *highest = ledgers;
    for (size_t i = 1; i < count; i++)
        if (ledgers[i].rss_bytes >= highest->rss_bytes)
            highest = &ledgers[i];
    const struct ledger *fullest = highest;
    double rss = (double)highest->rss_bytes;
    for (size_t i = 0; i < count; i++)
        if ((double)ledgers[i].rss_bytes >= 0.97 * rss &&
            ledgers[i].used_bytes.value > fullest->used_bytes.value)
            fullest = &ledgers[i];
    return fullest->used_bytes.value > highest->used_bytes.value + 0.1 * rss ? fullest : highest;
}

static void read_ledgers(struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    analysis->ledgers.count = 0;
    analysis->ledgers.items = g_new(struct ledger, MAX(trace->surveys.count, 2));
    for (size_t i = 0; i < trace->surveys.count; i++)
        if (timeline_covers(&analysis->timeline, trace->surveys.items[i].tick.time_ns))
            add_ledger(analysis, &trace->surveys.items[i]);
    if (analysis->ledgers.count == 0)
        add_ledgers_from_ticks(analysis);
    if (analysis->ledgers.count == 0)
        return;
    carry_thread_caches(analysis->ledgers.items, analysis->ledgers.count);
    const struct ledger *ledgers = analysis->ledgers.items;
    size_t count = analysis->working_ledgers ? analysis->working_ledgers : analysis->ledgers.count;
    analysis->peak = find_peak(ledgers, count);
    analysis->end = &ledgers[count - 1];
    analysis->last = &ledgers[analysis->ledgers.count - 1];
}

static void find_marks(struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    for (size_t i = 0; i < trace->marks.count; i++)
        if (window_holds(&analysis->window, trace->marks.items[i].time_ns) &&
            analysis->marks.count++ == 0)
            analysis->marks.items = &trace->marks.items[i];
}

// Returns why the figures stay estimates, or NULL.
static char *read_full_history(struct analysis *analysis, const struct progress *progress)
{
    g_autoptr(GError) error = NULL;
    g_autofree struct exact_summary *summary = g_new0(struct exact_summary, 1);
    bool whole = exact_summarise(analysis->trace, progress, summary, &error);
    analysis->totals.lost_events = summary->lost_events;
    if (!whole)
        return g_strdup(error->message);
    if (summary->lost_events)
        return g_strdup_printf("the full history lacks %" G_GUINT64_FORMAT " events",
                               summary->lost_events);
    lifetimes_set_exact(&analysis->lifetimes, &summary->freed, &summary->still_live);
    if (live_bytes_are_observed(analysis->trace) &&
        window_holds(&analysis->window, summary->peak_live_time_ns)) {
        analysis->totals.peak_live_bytes = figure_exact((double)summary->peak_live_bytes);
        analysis->totals.peak_live_time_ns = summary->peak_live_time_ns;
    }
    return NULL;
}

struct analysis *analysis_new(const struct trace *trace, struct symbols *symbols,
                              const struct analysis_options *options)
{
    const struct window *window = &options->window;
    struct analysis *analysis = g_new(struct analysis, 1);
    *analysis = (struct analysis){
        .trace = trace,
        .symbols = symbols,
        .window = *window,
        .backend_name = backend_name(&trace->header.backend),
    };
    timeline_read(trace, window, &analysis->timeline);
    totals_count(trace, &analysis->timeline, &analysis->totals, analysis->size_classes);
    lifetimes_estimate(trace, &analysis->lifetimes);
    read_ledgers(analysis);
    sites_read(trace, symbols, analysis->peak, analysis->end, &analysis->sites);
    arenas_read(trace, analysis->peak, &analysis->arenas);
    find_marks(analysis);

    struct kernel_window kernel_window = {window->from_ns, window->to_ns};
    kernel_analyse(&analysis->kernel, trace, window->narrowed ? &kernel_window : NULL);

    g_autofree char *history_error = options->read_full_history && trace_is_full(trace)
                                         ? read_full_history(analysis, options->progress)
                                         : NULL;
    blind_spots_list(analysis, history_error);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->blind_spots.count; i++)
        g_free(analysis->blind_spots.items[i].reason);
    g_free(analysis->blind_spots.items);
    arenas_clear(&analysis->arenas);
    sites_clear(&analysis->sites);
    g_free(analysis->ledgers.items);
    g_free(analysis->bare_surveys);
    g_free(analysis);
}

bool analysis_has_blind_spot(const struct analysis *analysis, const char *name)
{
    for (size_t i = 0; i < analysis->blind_spots.count; i++)
        if (g_str_equal(analysis->blind_spots.items[i].name, name))
            return true;
    return false;
}

const char *analysis_setting(const struct analysis *analysis, const char *name)
{
    return settings_value(analysis->trace, name);
}
