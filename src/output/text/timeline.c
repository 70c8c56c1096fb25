#include "output/text/timeline.h"

#include "analysis/demand.h"
#include "output/text/terminal.h"
#include "words/units.h"

enum { ROWS = 12, BAR_COLUMNS = 48, MARKS_SHOWN = 24 };

static void print_tick(FILE *out, const struct analysis *analysis, const struct model_tick *tick)
{
    const struct timeline *timeline = &analysis->timeline;
    double rss = tick->has_rss ? (double)tick->rss_bytes : NAN;
    double used = demand_at_tick(analysis, tick);
    double scale = timeline->peak_rss_bytes ? (double)timeline->peak_rss_bytes
                                            : analysis->totals.peak_live_bytes.value;
    struct bar bar = terminal_bar(fmax(rss, used), scale, BAR_COLUMNS);
    size_t used_columns = strlen(BAR(used, scale, BAR_COLUMNS));
    memset(bar.text + used_columns, '.', strlen(bar.text) - used_columns);
    terminal_line(out, STYLE_PLAIN, "  %12s %12s %12s  %s%s", DURATION(tick->time_ns), BYTES(rss),
                  BYTES(used), bar.text, tick->time_ns > timeline->teardown_ns ? " teardown" : "");
}

// Returns the number of the first mark after that time.
static size_t print_marks(FILE *out, const struct analysis *analysis, size_t next,
                          uint64_t until_ns)
{
    for (; next < analysis->marks.count && analysis->marks.items[next].time_ns <= until_ns; next++)
        if (next < MARKS_SHOWN)
            terminal_line(out, STYLE_SETTING, "  %12s mark: %s",
                          DURATION(analysis->marks.items[next].time_ns),
                          analysis->marks.items[next].label);
    return next;
}

// Each row is the tick with the highest RSS in its stretch of time; the last tick has a row too.
void text_timeline(FILE *out, const struct analysis *analysis)
{
    const struct timeline *timeline = &analysis->timeline;
    if (timeline->count == 0)
        return;
    terminal_heading(out, "%-14s %12s %12s  %s", "OVER TIME", "RSS", "heap in use",
                     "# in use, . the rest of RSS");
    const struct model_tick *last = &timeline->ticks[timeline->count - 1], *highest = NULL;
    uint64_t from_ns = timeline->ticks[0].time_ns,
             step_ns = (last->time_ns - from_ns) / (ROWS - 1) + 1;
    size_t mark = 0;
    for (const struct model_tick *tick = timeline->ticks; tick <= last; tick++) {
        if (!highest || tick->rss_bytes >= highest->rss_bytes)
            highest = tick;
        if (tick + 1 < last && tick != timeline->end &&
            (tick[1].time_ns - from_ns) / step_ns == (tick->time_ns - from_ns) / step_ns)
            continue;
        mark = print_marks(out, analysis, mark, highest->time_ns);
        print_tick(out, analysis, highest);
        highest = NULL;
    }
    print_marks(out, analysis, mark, UINT64_MAX);
    if (analysis->marks.count > MARKS_SHOWN)
        terminal_line(out, STYLE_FAINT, "  and %s later marks, which --json lists",
                      COUNT(analysis->marks.count - MARKS_SHOWN));
}
