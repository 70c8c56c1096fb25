#include "report/diff.h"

#include "report/diff_verdict.h"

// Two runs lead with their peaks, and two looks at one run with their ends, unless the other has
// changed by this share of the peak more.
#define CLEAR_LEAD_SHARE 0.02

// A cure that returns less than this share of a finding's stake has not cured it.
#define CURED_SHARE 0.25

static struct figure if_observed(bool observed, uint64_t value)
{
    return observed ? figure_exact((double)value) : NOT_OBSERVED;
}

static void set_side(GArray *changes, unsigned at, bool after, struct change change,
                     struct figure figure)
{
    if (at == changes->len)
        g_array_append_val(changes, change);
    struct change *entry = &g_array_index(changes, struct change, at);
    *(after ? &entry->after : &entry->before) = figure;
}

static void add_figures(GArray *changes, const struct analysis *analysis, bool after)
{
    const struct timeline *timeline = &analysis->timeline;
    const struct totals *totals = &analysis->totals;
    const struct kernel_analysis *kernel = &analysis->kernel;
    bool sees_calls = !kernel->not_observed, is_traced = model_is_traced(analysis->model);
    const struct {
        const char *name, *label;
        enum measure_unit unit;
        struct figure figure;
    } rows[] = {
        {"peak_rss_bytes", "peak RSS", UNIT_BYTES,
         if_observed(timeline->peak_rss_bytes > 0, timeline->peak_rss_bytes)},
        {"end_rss_bytes", "RSS at the end", UNIT_BYTES,
         analysis->end ? figure_exact((double)analysis->end->rss_bytes) : NOT_OBSERVED},
        {"peak_live_bytes", "allocated at most", UNIT_BYTES, totals->peak_live_bytes},
        {"live_bytes", "allocated at the end", UNIT_BYTES, totals->live_bytes},
        {"allocations", "allocations", UNIT_COUNT,
         if_observed(totals->observed, totals->allocations)},
        {"requested_bytes", "bytes requested", UNIT_BYTES,
         if_observed(totals->observed, totals->requested_bytes)},
        {"madvise_calls", "madvise calls", UNIT_COUNT,
         if_observed(sees_calls, kernel->madvise.calls)},
        {"madvise_bytes", "bytes advised", UNIT_BYTES,
         if_observed(sees_calls, kernel->madvise.bytes)},
        {"threads", "threads", UNIT_COUNT,
         if_observed(timeline->peak_threads > 0, timeline->peak_threads)},
        {"duration_ns", "wall time observed", UNIT_NS,
         if_observed(is_traced, timeline->duration_ns)},
        {"user_ns", "CPU time, user", UNIT_NS,
         if_observed(is_traced && timeline->count > 0, timeline->user_ns)},
        {"system_ns", "CPU time, system", UNIT_NS,
         if_observed(is_traced && timeline->count > 0, timeline->system_ns)},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(rows); i++)
        set_side(
            changes, i, after,
            (struct change){.name = rows[i].name, .label = rows[i].label, .unit = rows[i].unit},
            rows[i].figure);
}

static void add_ledger(GArray *changes, const struct ledger *ledger, bool after)
{
    for (enum ledger_row row = 0; row < LEDGER_ROWS; row++)
        set_side(changes, row, after,
                 (struct change){.name = ledger_row_name(row), .label = ledger_row_text(row)},
                 ledger ? ledger->rows[row] : NOT_OBSERVED);
}

// A caller that a trace lacks had less than a few samples' worth there.
static struct figure absent_bytes(const struct analysis *analysis)
{
    bool sampled = analysis->peak && analysis->model->sample_bytes && analysis->totals.observed;
    return sampled ? figure_sampled(0, (double)analysis->model->sample_bytes) : NOT_OBSERVED;
}

static unsigned place_of(const GArray *changes, const char *name)
{
    unsigned at = 0;
    while (at < changes->len && !g_str_equal(g_array_index(changes, struct change, at).name, name))
        at++;
    return at;
}

static void add_callers(struct diff *diff, bool after)
{
    const struct sites *sites = &(after ? diff->after : diff->before)->analysis->sites;
    for (size_t i = 0; i < sites->caller_count; i++) {
        const struct caller *caller = &sites->callers[i];
        struct figure bytes =
            diff->is_one_run ? caller->usage.bytes_at_end : caller->usage.bytes_at_peak;
        if (!(bytes.value > 0))
            continue;
        struct change change = {caller->label, caller->label, UNIT_BYTES,
                                absent_bytes(diff->before->analysis),
                                absent_bytes(diff->after->analysis)};
        set_side(diff->callers, place_of(diff->callers, caller->label), after, change, bytes);
    }
}

// Only the largest are kept, so one that a look lacks had less than the least of those.
static struct figure absent_type_bytes(const struct model_layout *layout)
{
    size_t count = layout->types.count;
    return figure_bound(layout->has_more_types ? (double)layout->types.items[count - 1].bytes : 0);
}

static void add_types(struct diff *diff, bool after)
{
    const struct model_layout *first = diff->before->model->layout,
                              *second = diff->after->model->layout;
    const struct model_layout *own = after ? second : first;
    for (size_t i = 0;
         first && second && first->has_types && second->has_types && i < own->types.count; i++) {
        const char *name = own->types.items[i].name;
        struct change change = {name, name, UNIT_BYTES, absent_type_bytes(first),
                                absent_type_bytes(second)};
        set_side(diff->callers, place_of(diff->callers, name), after, change,
                 figure_exact((double)own->types.items[i].bytes));
    }
}

static int by_largest_change(const void *a, const void *b)
{
    double first = fabs(figure_or_zero(change_difference(a))),
           second = fabs(figure_or_zero(change_difference(b)));
    return (first < second) - (first > second);
}

// A rule can fall silent for want of evidence, or because the same bytes now have another cause.
static bool is_unconfirmed(const struct diff *diff, const struct finding *finding)
{
    double by = change_difference(diff_figure(diff, "end_rss_bytes")).value;
    if (!diff->is_of_ends)
        by = fmin(by, change_difference(diff_figure(diff, "peak_rss_bytes")).value);
    return finding->severity > FINDING_NOTE && !finding_is_about_time(finding) &&
           !(-by > CURED_SHARE * figure_or_zero(finding->bytes_at_stake));
}

static void add_findings(struct diff *diff)
{
    for (size_t i = 0; i < diff->before->findings.count; i++) {
        const struct finding *finding = &diff->before->findings.items[i];
        struct finding_change change = {finding->id, finding,
                                        report_finding(diff->after, finding->id),
                                        is_unconfirmed(diff, finding)};
        g_array_append_val(diff->findings, change);
    }
    for (size_t i = 0; i < diff->after->findings.count; i++) {
        const struct finding *finding = &diff->after->findings.items[i];
        if (!report_finding(diff->before, finding->id))
            g_array_append_val(diff->findings,
                               ((struct finding_change){finding->id, NULL, finding, false}));
    }
}

// Where the trace goes and how the shim is loaded do not change what the program does.
static void add_settings(GPtrArray *lines, char sign, const struct analysis *own,
                         const struct analysis *other)
{
    const struct model_backend *ours = &own->model->backend, *theirs = &other->model->backend;
    if (g_strcmp0(ours->name, theirs->name) != 0 ||
        (*ours->version && *theirs->version && !g_str_equal(ours->version, theirs->version)))
        g_ptr_array_add(
            lines, g_strchomp(g_strdup_printf("%callocator %s %s", sign,
                                              ours->name ? ours->name : "unknown", ours->version)));
    for (GStrv each = own->model->process.settings; *each; each++) {
        const char *entry = *each;
        g_auto(GStrv) halves = g_strsplit(entry, "=", 2);
        if (!g_str_has_prefix(entry, "MALLTRACE_") && !g_str_has_prefix(entry, "LD_") &&
            g_strcmp0(g_environ_getenv(other->model->process.settings, halves[0]), halves[1]) != 0)
            g_ptr_array_add(lines, g_strdup_printf("%c%s", sign, entry));
    }
}

const struct change *diff_figure(const struct diff *diff, const char *name)
{
    return &g_array_index(diff->figures, struct change, place_of(diff->figures, name));
}

static bool has_larger_change_at_end(const struct diff *diff)
{
    const struct change *peak = diff_figure(diff, "peak_rss_bytes");
    double at_end = fabs(change_difference(diff_figure(diff, "end_rss_bytes")).value);
    double lead = (diff->is_one_run ? -1 : 1) * CLEAR_LEAD_SHARE * peak->before.value;
    return at_end > fabs(change_difference(peak).value) + lead;
}

struct diff *diff_new(const struct report *before, const struct report *after)
{
    struct diff *diff = g_new(struct diff, 1);
    *diff = (struct diff){
        .before = before,
        .after = after,
        .is_one_run =
            before->model->process.pid == after->model->process.pid &&
            before->model->process.start_realtime_ns == after->model->process.start_realtime_ns,
        .is_of_ends = !model_is_traced(before->model) || !model_is_traced(after->model),
        .figures = g_array_new(false, false, sizeof(struct change)),
        .ledger = g_array_new(false, false, sizeof(struct change)),
        .ledger_at_end = g_array_new(false, false, sizeof(struct change)),
        .callers = g_array_new(false, false, sizeof(struct change)),
        .findings = g_array_new(false, false, sizeof(struct finding_change)),
        .settings = g_ptr_array_new_with_free_func(g_free),
    };
    const struct analysis *sides[] = {before->analysis, after->analysis};
    for (int side = 0; side < 2; side++) {
        add_figures(diff->figures, sides[side], side);
        add_ledger(diff->ledger, diff->is_of_ends ? sides[side]->end : sides[side]->peak, side);
        add_ledger(diff->ledger_at_end, sides[side]->end, side);
        add_callers(diff, side);
        add_types(diff, side);
        add_settings(diff->settings, side ? '+' : '-', sides[side], sides[!side]);
    }
    g_array_sort(diff->callers, by_largest_change);
    add_findings(diff);
    diff->leads_with_ends = diff->is_of_ends || has_larger_change_at_end(diff);
    diff->verdict = diff_verdict(diff);
    return diff;
}

void diff_free(struct diff *diff)
{
    g_free(diff->verdict);
    g_array_unref(diff->figures);
    g_array_unref(diff->ledger);
    g_array_unref(diff->ledger_at_end);
    g_array_unref(diff->callers);
    g_array_unref(diff->findings);
    g_ptr_array_unref(diff->settings);
    g_free(diff);
}
