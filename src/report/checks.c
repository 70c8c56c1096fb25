#include "report/checks.h"

#include "analysis/causes.h"
#include "analysis/mappings.h"
#include "findings/growth_story.h"

// Each returns its text, or NULL if it has nothing to say.

static char *describe_rise(const char *subject, const struct growth *growth)
{
    static const char *const doubts[] = {
        [GROWTH_NO_DOUBT] = "there is no survey to say more",
        [GROWTH_SLIGHT] = "that is too little of RSS to call it a leak",
        [GROWTH_RECURS] = "they have come down from such a rise before",
        [GROWTH_SLOWING] = "they are slowing, as when a cache fills",
        [GROWTH_FREED] = "the program freed them to exit",
        [GROWTH_STARTING] = "the process may still be starting",
        [GROWTH_IDLE] = "the program has been idle since",
    };
    return g_strdup_printf("%s rose by %s in %s, but %s", subject,
                           BYTES(growth->to_bytes - growth->from_bytes),
                           DURATION(growth->to_ns - growth->from_ns), doubts[growth->doubt]);
}

static char *describe_growth(const char *subject, const struct growth *growth)
{
    if (growth->state == GROWTH_UNKNOWN)
        return g_strdup_printf("whether %s are level cannot be told yet", subject);
    if (growth->state == GROWTH_LEVEL)
        return g_strdup_printf("%s have not grown in the last %s", subject,
                               DURATION(growth->to_ns - growth->from_ns));
    return describe_rise(subject, growth);
}

static char *check_growth(const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    if (report_finding(report, "live-growth") || !analysis->timeline.end ||
        !figure_is_observed(analysis->totals.peak_live_bytes))
        return NULL;
    g_autofree char *now = describe_growth("allocated bytes", &analysis->growth[GROWTH_HEAP]);
    return g_strdup_printf("%s; they peaked at %s after %s", now,
                           BYTES(analysis->totals.peak_live_bytes.value),
                           DURATION(analysis->totals.peak_live_time_ns));
}

// Only where there are enough to matter.
static char *check_mapped(const struct report *report, enum growth_kind kind, enum ledger_row row,
                          const char *subject)
{
    const struct ledger *end = report->analysis->end;
    const struct growth *growth = &report->analysis->growth[kind];
    if (!end || !end->survey->has_mappings || growth_is_a_finding(report->analysis, growth) ||
        !(end->rows[row].value >= FINDING_MIN_BYTES))
        return NULL;
    return describe_growth(subject, growth);
}

static char *check_mappings(const struct report *report)
{
    return check_mapped(report, GROWTH_MAPPINGS, LEDGER_PROGRAM_MAPPINGS,
                        "the bytes that the program maps, touched or not,");
}

static char *check_stacks(const struct report *report)
{
    return check_mapped(report, GROWTH_STACKS, LEDGER_STACKS, "the bytes mapped for stacks");
}

static char *check_cycle(const struct report *report)
{
    const struct ledger *end = report->analysis->end;
    const struct causes *moments = report->analysis->causes;
    if (!moments)
        return NULL;
    double wanted = moments[report->analysis->working_ledgers - 1].demand.later_bytes;
    double bytes = fmin(wanted - end->used_bytes.value, figure_or_zero(end->held_bytes));
    if (isnan(end->used_bytes.value) || !finding_is_worth_memory(bytes, (double)end->rss_bytes))
        return NULL;
    return g_strdup_printf("~%s of free memory is taken to be wanted again, since the program has "
                           "come back from such a low before; if it stays low, that is a finding",
                           BYTES(bytes));
}

static char *check_arenas(const struct report *report)
{
    const struct arenas *arenas = &report->analysis->arenas;
    double most = NAN;
    for (size_t i = 0; i < arenas->count; i++)
        most = fmax(most, arenas->items[i].free_bytes.value);
    if (arenas->count < 2 || isnan(most) || report_finding(report, "allocator-retention"))
        return NULL;
    return g_strdup_printf("none of the %zu had more than ~%s free%s", arenas->count, BYTES(most),
                           model_is_traced(report->model) ? " at the peak" : "");
}

static char *check_untouched(const struct report *report)
{
    const struct ledger *ledger = report->ledger;
    if (!ledger || !(ledger->untouched_bytes.value >= FINDING_MIN_BYTES))
        return NULL;
    if (ledger->swap_bytes.value >= ledger->untouched_bytes.value / 2)
        return g_strdup_printf("%s is allocated but not resident; %s of the process is in swap",
                               FIGURE(ledger->untouched_bytes), FIGURE(ledger->swap_bytes));
    return g_strdup_printf(
        "%s is allocated but not resident; RSS grows by that if the program comes to use it",
        FIGURE(ledger->untouched_bytes));
}

static char *check_address_space(const struct report *report)
{
    const struct timeline *timeline = &report->analysis->timeline;
    if (timeline->peak_vsz_bytes / 2 < timeline->peak_rss_bytes ||
        timeline->peak_vsz_bytes - timeline->peak_rss_bytes < 128 << 20)
        return NULL;
    const struct analysis *analysis = report->analysis;
    double unjoined = mappings_unjoined_threads(report->model, analysis->end);
    if (unjoined > 0)
        return g_strdup_printf("%s includes the stacks of at least %s finished thread%s that "
                               "nothing has joined",
                               BYTES(timeline->peak_vsz_bytes), COUNT(unjoined), PLURAL(unjoined));
    if (analysis->growth[GROWTH_MAPPINGS].state >= GROWTH_RISING ||
        analysis->growth[GROWTH_STACKS].state >= GROWTH_RISING)
        return g_strdup_printf("%s is rising, as the program maps more",
                               BYTES(timeline->peak_vsz_bytes));
    return g_strdup_printf("%s is harmless: it counts reserved addresses, which take no memory",
                           BYTES(timeline->peak_vsz_bytes));
}

static char *check_limit(const struct report *report)
{
    const struct headroom *headroom = &report->analysis->headroom;
    if (!headroom->last || report_finding(report, "memory-limit"))
        return NULL;
    return g_strdup_printf("%s of the %s's %s is taken, besides %s of page cache",
                           BYTES(headroom->taken_bytes),
                           report->model->limits.cgroup ? "cgroup" : "machine",
                           BYTES(headroom->last->limit_bytes), BYTES(headroom->last->cache_bytes));
}

static char *check_activity(const struct report *report)
{
    const struct timeline *timeline = &report->analysis->timeline;
    double seconds = (double)timeline->duration_ns / 1e9;
    if (!report->analysis->totals.observed || timeline->count == 0 || seconds < 0.1)
        return NULL;
    return g_strdup_printf("%s allocations and %s a second",
                           COUNT((double)timeline->allocations / seconds),
                           BYTES((double)timeline->allocated_bytes / seconds));
}

static char *check_teardown(const struct report *report)
{
    uint64_t teardown_ns = report->analysis->timeline.teardown_ns;
    if (teardown_ns >= report->analysis->window.to_ns)
        return NULL;
    return g_strdup_printf(
        "the findings ignore the last %s, in which the program freed its memory to exit",
        DURATION(report->model->duration_ns - teardown_ns));
}

static void clear_check(void *check)
{
    g_free(((struct check *)check)->text);
}

GArray *checks_make(const struct report *report)
{
    static const struct {
        const char *topic;
        char *(*make)(const struct report *report);
    } makers[] = {
        {"growth", check_growth},     {"mappings", check_mappings}, {"stacks", check_stacks},
        {"cycle", check_cycle},       {"arenas", check_arenas},     {"untouched", check_untouched},
        {"VSZ", check_address_space}, {"limit", check_limit},       {"activity", check_activity},
        {"teardown", check_teardown},
    };
    GArray *checks = g_array_new(false, false, sizeof(struct check));
    g_array_set_clear_func(checks, clear_check);
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        struct check check = {makers[i].topic, makers[i].make(report)};
        if (check.text)
            g_array_append_val(checks, check);
    }
    return checks;
}
