#include "analysis/analysis.h"

#include "analysis/blind_spots.h"
#include "analysis/causes.h"

static void add_ledger(struct analysis *analysis, const struct model_survey *survey)
{
    const struct totals *totals = &analysis->totals;
    double requested_share =
        totals->usable_bytes ? (double)totals->requested_bytes / (double)totals->usable_bytes : 1;
    struct ledger *ledger = &analysis->ledgers.items[analysis->ledgers.count];
    if (!ledger_from_survey(analysis->model, survey, fmax(1 - requested_share, 0), ledger))
        return;
    analysis->ledgers.count++;
    analysis->working_ledgers += ledger->time_ns <= analysis->timeline.teardown_ns;
}

// With no survey, a tick still tells files from the rest, and bounds the live bytes.
static void add_ledgers_from_ticks(struct analysis *analysis)
{
    const struct model_tick *ticks[] = {analysis->timeline.peak, analysis->timeline.end};
    analysis->bare_surveys = g_new0(struct model_survey, G_N_ELEMENTS(ticks));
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
    const struct model *model = analysis->model;
    analysis->ledgers.count = 0;
    analysis->ledgers.items = g_new(struct ledger, MAX(model->surveys.count, 2));
    for (size_t i = 0; i < model->surveys.count; i++)
        if (timeline_covers(&analysis->timeline, model->surveys.items[i].tick.time_ns))
            add_ledger(analysis, &model->surveys.items[i]);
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
    const struct model *model = analysis->model;
    for (size_t i = 0; i < model->marks.count; i++)
        if (window_holds(&analysis->window, model->marks.items[i].time_ns) &&
            analysis->marks.count++ == 0)
            analysis->marks.items = &model->marks.items[i];
}

struct analysis *analysis_new(const struct model *model, const struct window *window)
{
    struct analysis *analysis = g_new(struct analysis, 1);
    *analysis = (struct analysis){.model = model, .window = *window};
    timeline_read(model, window, &analysis->timeline);
    totals_count(model, &analysis->timeline, &analysis->totals, analysis->size_classes);
    lifetimes_estimate(model, &analysis->lifetimes);
    read_ledgers(analysis);
    analysis->built_in = built_in_by_site(model, analysis->ledgers.items, analysis->ledgers.count);
    for (enum growth_kind kind = 0; kind < GROWTH_KINDS; kind++)
        analysis->growth[kind] = growth_judge(analysis, kind);
    sites_read(model, analysis->ledgers.count ? analysis->ledgers.items : NULL, analysis->peak,
               analysis->end, &analysis->sites);
    arenas_read(model, analysis->peak, &analysis->arenas);
    find_marks(analysis);
    analysis->holders = holders_read(model, window);
    analysis->headroom = headroom_of(&model->limits, window);

    struct kernel_window kernel_window = {window->from_ns, window->to_ns};
    kernel_analyse(&analysis->kernel, model, window->narrowed ? &kernel_window : NULL);
    analysis->causes = causes_by_ledger(analysis);
    analysis->blind_spots = blind_spots_list(analysis);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    g_array_unref(analysis->blind_spots);
    arenas_clear(&analysis->arenas);
    sites_clear(&analysis->sites);
    g_free(analysis->built_in);
    g_free(analysis->causes);
    holders_clear(&analysis->holders);
    g_free(analysis->ledgers.items);
    g_free(analysis->bare_surveys);
    g_free(analysis);
}

const struct blind_spot *analysis_blind_spot(const struct analysis *analysis, const char *name)
{
    for (size_t i = 0; i < analysis->blind_spots->len; i++)
        if (g_str_equal(g_array_index(analysis->blind_spots, struct blind_spot, i).name, name))
            return &g_array_index(analysis->blind_spots, struct blind_spot, i);
    return NULL;
}
