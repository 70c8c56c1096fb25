#include "report/checks.h"

#include "analysis/growth.h"

// Each returns its text, or NULL if it has nothing to say.

static char *check_growth(const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    const struct model_tick *end = analysis->timeline.end;
    struct growth growth;
    if (report_finding(report, "live-growth") || !end ||
        !figure_is_observed(analysis->totals.peak_live_bytes))
        return NULL;
    if (growth_find(&analysis->timeline, &growth) && growth.to_bytes > 1.05 * growth.from_bytes)
        return g_strdup_printf("allocated bytes rose by %s in the last %s: too little, or too "
                               "briefly, to call it a leak",
                               BYTES(growth.to_bytes - growth.from_bytes),
                               DURATION(growth.to_ns - growth.from_ns));
    return g_strdup_printf("allocated bytes peaked at %s after %s, with no steady rise at the end",
                           BYTES(analysis->totals.peak_live_bytes.value),
                           DURATION(analysis->totals.peak_live_time_ns));
}

static char *check_arenas(const struct report *report)
{
    const struct arenas *arenas = &report->analysis->arenas;
    double most = NAN;
    for (size_t i = 0; i < arenas->count; i++)
        most = fmax(most, arenas->items[i].free_bytes.value);
    if (arenas->count < 2 || isnan(most) || report_finding(report, "allocator-retention"))
        return NULL;
    return g_strdup_printf("none of the %zu had more than ~%s free at the peak", arenas->count,
                           BYTES(most));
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
    return g_strdup_printf("%s is harmless: it counts reserved addresses, which take no memory",
                           BYTES(timeline->peak_vsz_bytes));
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
        {"growth", check_growth},     {"arenas", check_arenas},     {"untouched", check_untouched},
        {"VSZ", check_address_space}, {"activity", check_activity}, {"teardown", check_teardown},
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
