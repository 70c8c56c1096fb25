#include "output/top/view.h"

#include "output/top/screen.h"
#include "wire/names.h"

#include <string.h>

enum { MAX_CHART_ROWS = 10, MIN_CHART_ROWS = 3, AXIS_COLUMNS = 9, WIDE_COLUMNS = 72 };

// Rows from `next` up to `end` are still free.
struct rows {
    int next, end;
};

static bool take_row(struct rows *rows)
{
    if (rows->next >= rows->end)
        return false;
    screen_move(rows->next++, 0);
    return true;
}

static int rows_left(const struct rows *rows)
{
    return rows->end - rows->next;
}

static bool take_heading_row(struct rows *rows)
{
    rows->next += screen_rows() >= 30 && !screen_is_batch();
    return rows_left(rows) >= 2 && take_row(rows);
}

// A figure is shown whole or not at all: half a number would be another number.
static void print_field(const char *label, enum ink ink, const char *value)
{
    if ((int)(strlen(label) + 1 + strlen(value)) > screen_room())
        return;
    screen_print(INK_PLAIN, "%s ", label);
    screen_print(ink, "%s", value);
    screen_print(INK_PLAIN, "  ");
}

static void draw_memory(const struct top_view *view)
{
    const struct analysis *analysis = view->report->analysis;
    const GArray *points = view->monitor->points;
    double rss_bytes =
        points->len ? g_array_index(points, struct monitor_point, points->len - 1).rss_bytes : NAN;
    uint64_t peak_bytes = analysis->timeline.peak_rss_bytes;
    struct figure live = analysis->totals.live_bytes;
    print_field("RSS", INK_HEADING, BYTES(rss_bytes));
    print_field("allocated", INK_LIVE, FIGURE(live));
    if (analysis->end && view->report->model->state == TRACE_RUNNING)
        print_field("freed but resident", INK_HELD, FIGURE(analysis->end->held_bytes));
    print_field("peak RSS", INK_HEADING, BYTES(peak_bytes ? (double)peak_bytes : NAN));
}

static void draw_rates(const struct monitor_rates *rates)
{
    print_field("allocations/s", INK_HEADING, COUNT(rates->allocations));
    print_field("bytes/s", INK_HEADING, BYTES(rates->allocated_bytes));
    print_field("faults/s", INK_HEADING, COUNT(rates->minor_faults));
    print_field("CPU user", INK_HEADING, PERCENT(rates->user_share, 1));
    print_field("system", INK_HEADING, PERCENT(rates->system_share, 1));
}

static void draw_chart(const struct top_view *view, struct rows *rows, int height)
{
    const char *live_glyph = screen_has_unicode() ? "\u2588" : "#";
    const char *rss_glyph = screen_has_unicode() ? "\u2592" : ":";
    const char *untouched_glyph = screen_has_unicode() ? "\u2591" : ".";
    bool has_untouched = false;
    uint64_t now_ns = view->monitor->look_ns;
    uint64_t span_ns = view->whole_run ? now_ns : MIN(now_ns, TOP_RECENT_NS);
    int width = screen_columns() - AXIS_COLUMNS;
    g_autofree struct monitor_point *columns = g_new(struct monitor_point, width);
    monitor_columns(view->monitor, now_ns - span_ns, columns, width);
    double highest = 1;
    for (int i = 0; i < width; i++)
        highest = fmax(highest, fmax(columns[i].rss_bytes, columns[i].live_bytes));

    for (int level = height; level > 0 && take_row(rows); level--) {
        bool has_label = level == height || level == height / 2;
        screen_print(INK_FAINT, "%*s ", AXIS_COLUMNS - 1,
                     has_label ? BYTES(highest * level / height) : "");
        double middle = highest * (level - 0.5) / height;
        for (int i = 0; i < width; i++) {
            bool live = columns[i].live_bytes >= middle, resident = columns[i].rss_bytes >= middle;
            bool untouched = live && columns[i].rss_bytes < middle;
            has_untouched |= untouched;
            if (live)
                screen_print(INK_LIVE, "%s", untouched ? untouched_glyph : live_glyph);
            else
                screen_print(INK_HELD, "%s", resident ? rss_glyph : " ");
        }
    }
    screen_move(rows->next++, AXIS_COLUMNS);
    screen_print(INK_FAINT, "last %s  ", DURATION(span_ns));
    screen_print(INK_LIVE, "%s allocated  ", live_glyph);
    screen_print(INK_HELD, "%s RSS", rss_glyph);
    if (has_untouched)
        screen_print(INK_LIVE, "  %s not resident", untouched_glyph);
}

static void draw_findings(const struct report *report, struct rows *rows, int most_rows)
{
    if (!take_heading_row(rows))
        return;
    screen_print(INK_HEADING, "FINDINGS  ");
    if (report->health == HEALTH_HEALTHY)
        screen_print(INK_GOOD, "%s: healthy  ", report->findings.count ? "only notes" : "none");
    else if (report->health == HEALTH_INCONCLUSIVE)
        screen_print(INK_PLAIN, "inconclusive: %s  ",
                     g_array_index(report->doubts, struct doubt, 0).reason);
    struct rows own = {rows->next, MIN(rows->end, rows->next + most_rows)};
    if ((int)report->findings.count > rows_left(&own))
        screen_print(INK_FAINT, "the first %d of %zu", rows_left(&own), report->findings.count);
    for (size_t i = 0; i < report->findings.count && take_row(&own); i++) {
        const struct finding *finding = &report->findings.items[i];
        bool is_note = finding->severity == FINDING_NOTE;
        screen_print(is_note ? INK_FAINT : INK_BAD, "%s (%s) ", finding->id,
                     finding_severity_name(finding->severity));
        const struct cure *cure = finding->cures->len ? (void *)finding->cures->data : NULL;
        int spare_rows = rows_left(&own) - (int)(report->findings.count - i - 1);
        bool has_cure = cure && !is_note && cure->kind != CURE_AVOID && spare_rows > 0;
        own.next += screen_print_wrapped(INK_PLAIN, 2, spare_rows - has_cure, finding->summary);
        if (has_cure && take_row(&own))
            screen_print(INK_GOOD, "  try: %s", cure->setting);
    }
    rows->next = own.next;
}

static void draw_kernel(const struct top_view *view, struct rows *rows, int most_rows)
{
    const struct kernel_analysis *kernel = &view->report->analysis->kernel;
    bool wide = screen_columns() >= WIDE_COLUMNS;
    if (!take_heading_row(rows))
        return;
    screen_print(INK_HEADING, "KERNEL   ");
    if (kernel->not_observed) {
        screen_print(INK_PLAIN, "not observed: %s", kernel->not_observed);
        return;
    }
    screen_print(INK_HEADING, "%10s", "calls/s");
    if (wide)
        screen_print(INK_HEADING, "%10s%10s%15s%13s", "bytes/s", "wall/s", "calls in all",
                     "wall in all");
    struct rows own = {rows->next, MIN(rows->end, rows->next + most_rows)};
    bool shown[WIRE_KERNEL_CALLS] = {0};
    while (rows_left(&own) > 0) {
        // The busiest now comes first; among idle ones, the busiest ever.
        int best = -1;
        double best_calls = 0;
        for (int i = 0; i < WIRE_KERNEL_CALLS; i++) {
            double calls = 0x1p40 * fmax(view->monitor->rates.kernel[i].calls, 0) +
                           (double)kernel->detail.by_call[i].calls;
            if (!shown[i] && calls > best_calls) {
                best = i;
                best_calls = calls;
            }
        }
        if (best < 0)
            break;
        shown[best] = take_row(&own);
        const struct monitor_rate *rate = &view->monitor->rates.kernel[best];
        const struct model_calls *total = &kernel->detail.by_call[best];
        screen_print(INK_PLAIN, "%-9s%10s", wire_kernel_call_name(best), COUNT(rate->calls));
        if (wide)
            screen_print(INK_PLAIN, " %9s %9s %14s %12s", BYTES(rate->bytes), DURATION(rate->ns),
                         COUNT(total->calls), DURATION(total->ns));
    }
    rows->next = own.next;
}

static int by_bytes(const void *left, const void *right, void *by_allocated)
{
    const struct site_usage *a = &(*(const struct caller *const *)left)->usage;
    const struct site_usage *b = &(*(const struct caller *const *)right)->usage;
    double more = by_allocated ? 0 : figure_or_zero(b->live_bytes) - figure_or_zero(a->live_bytes);
    if (more == 0)
        more = figure_or_zero(b->allocated_bytes) - figure_or_zero(a->allocated_bytes);
    return (more > 0) - (more < 0);
}

static void draw_callers(const struct top_view *view, struct rows *rows)
{
    const struct sites *sites = &view->report->analysis->sites;
    bool wide = screen_columns() >= WIDE_COLUMNS;
    bool show_live = wide || !view->by_allocated, show_allocated = wide || view->by_allocated;
    if (!take_heading_row(rows))
        return;
    screen_print(view->by_allocated ? INK_FAINT : INK_HEADING, "%s", show_live ? "allocated " : "");
    screen_print(view->by_allocated ? INK_HEADING : INK_FAINT, "%s",
                 show_allocated ? "     ever " : "");
    screen_print(INK_HEADING, " CALLERS");
    if (sites->caller_count == 0 && take_row(rows))
        screen_print(INK_FAINT, model_is_traced(view->report->model)
                                    ? "no block has been sampled"
                                    : "not observed: the process is not traced");

    g_autoptr(GPtrArray) callers = g_ptr_array_new();
    for (size_t i = 0; i < sites->caller_count; i++)
        g_ptr_array_add(callers, &sites->callers[i]);
    g_ptr_array_sort_with_data(callers, by_bytes, GINT_TO_POINTER(view->by_allocated));
    for (size_t i = 0; i < callers->len && take_row(rows); i++) {
        const struct caller *caller = callers->pdata[i];
        if (show_live)
            screen_print(INK_LIVE, "%9s ", FIGURE(caller->usage.live_bytes));
        if (show_allocated)
            screen_print(INK_PLAIN, "%9s ", FIGURE(caller->usage.allocated_bytes));
        screen_print(INK_PLAIN, " ");
        screen_print(INK_PLAIN, "%s", caller->label);
        if (caller->through &&
            (int)(strlen(" through ") + strlen(caller->through)) <= screen_room())
            screen_print(INK_FAINT, " through %s", caller->through);
    }
}

static void draw_status(const struct top_view *view)
{
    const struct model *model = view->report->model;
    screen_move(screen_rows() - 1, 0);
    screen_print(INK_BAR, "q quit  ");
    if (view->trouble)
        screen_print(INK_BAR, "stale: %s  ", view->trouble);
    else if (model->state == TRACE_EXITED)
        screen_print(INK_BAR, "exited with status %d  ", model->process.exit_status);
    else if (model->state == TRACE_REPLACED)
        screen_print(INK_BAR, "replaced by another program  ");
    else if (model->state == TRACE_DETACHED)
        screen_print(INK_BAR, "detached  ");
    else if (model->state == TRACE_UNFINISHED)
        screen_print(INK_BAR, "%s  ", model_was_killed(model) ? "killed" : "ended");
    else
        screen_print(INK_BAR, view->paused ? "PAUSED: p goes on  " : "p pause  ");
    screen_print(INK_BAR, "s sort by %s  w %s%*s",
                 view->by_allocated ? "allocated" : "ever allocated",
                 view->whole_run ? "recent" : "whole run", screen_columns(), "");
}

void top_view_draw(const struct top_view *view)
{
    screen_begin();
    struct rows rows = {0, screen_rows() - 1};
    if (rows_left(&rows) > 1 && take_row(&rows))
        screen_print(INK_BAR, "%s%*s", view->report->headline, screen_columns(), "");
    if (take_row(&rows))
        draw_memory(view);
    if (view->report->model->state == TRACE_RUNNING && take_row(&rows))
        draw_rates(&view->monitor->rates);
    int chart_rows = MIN(rows_left(&rows) / 4, MAX_CHART_ROWS);
    if (chart_rows >= MIN_CHART_ROWS && screen_columns() >= 3 * AXIS_COLUMNS && !screen_is_batch())
        draw_chart(view, &rows, chart_rows);
    draw_findings(view->report, &rows, MAX(rows_left(&rows) / 3, 1));
    if (rows_left(&rows) >= 5)
        draw_kernel(view, &rows, rows_left(&rows) / 4);
    draw_callers(view, &rows);
    if (!screen_is_batch())
        draw_status(view);
    screen_end();
}
