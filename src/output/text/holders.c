#include "output/text/holders.h"

#include "analysis/top_callers.h"
#include "output/text/terminal.h"

enum { ROWS = 4, LABEL_COLUMNS = 62 };

// Less than this share of the live bytes gets no row.
#define SHOWN_SHARE 0.05

static void print_row(FILE *out, const char *label, const char *figure)
{
    fputs("  ", out);
    terminal_cell(out, STYLE_PLAIN, LABEL_COLUMNS, label);
    terminal_line(out, STYLE_PLAIN, " %9s", figure);
}

static void print_remark(FILE *out, const char *opening, const char *text)
{
    g_autofree char *remark = g_strconcat(opening, text, NULL);
    fputs("    ", out);
    terminal_wrapped(out, STYLE_FAINT, 4, 4, remark);
}

static void print_callers(FILE *out, const struct top_callers *callers, const char *sign)
{
    for (size_t i = 0; i < callers->count; i++) {
        const struct top_caller *top = &callers->items[i];
        bool fits =
            top->via && strlen(top->caller) + strlen(" via ") + strlen(top->via) <= LABEL_COLUMNS;
        g_autofree char *label = g_strconcat(top->caller, fits ? " via " : NULL, top->via, NULL);
        g_autofree char *bytes = g_strconcat(sign, "~", BYTES(top->bytes), NULL);
        print_row(out, label, bytes);
        if (top->via && !fits)
            print_remark(out, "via ", top->via);
    }
}

static void print_subsystems(FILE *out, const GArray *subsystems, double least)
{
    for (guint i = 0, shown = 0; i < MIN(subsystems->len, ROWS); i++) {
        const struct holding *holding = &g_array_index(subsystems, struct holding, i);
        if (holding->bytes.value < least)
            continue;
        if (shown++ == 0)
            terminal_line(out, STYLE_HEADING, "by subsystem");
        print_row(out, holding->subsystem->name, FIGURE(holding->bytes));
        print_remark(out, "to use less, ", holding->subsystem->setting);
    }
}

static void print_threads(FILE *out, const struct analysis *analysis, double least)
{
    const GArray *threads = analysis->holders.threads;
    unsigned shown = 0;
    for (guint i = 0; threads->len > 1 && i < MIN(threads->len, ROWS); i++) {
        const struct thread_holding *thread = &g_array_index(threads, struct thread_holding, i);
        if (thread->bytes.value < least)
            continue;
        if (shown++ == 0)
            terminal_line(out, STYLE_HEADING, "by the thread that allocated it");
        g_autofree char *label =
            g_strdup_printf("thread %u (%s)", thread->tid, thread->name ? thread->name : "ended");
        print_row(out, label, FIGURE(thread->bytes));
    }
    const struct program *program = program_by_file(analysis->model->process.executable);
    if (shown && program->find_connection && analysis->model->state == TRACE_RUNNING)
        terminal_line(out, STYLE_FAINT, "    its connection: %sNUMBER", program->find_connection);
}

void text_holders(FILE *out, const struct analysis *analysis)
{
    double least = SHOWN_SHARE * analysis->totals.live_bytes.value;
    struct top_callers callers = top_callers_now(analysis);
    if (analysis->holders.threads->len == 0 || analysis->timeline.teardown_ns != UINT64_MAX ||
        !callers.count)
        return;
    terminal_heading(out, "%-*s %9s", LABEL_COLUMNS + 2,
                     analysis->model->state == TRACE_RUNNING ? "WHO HOLDS IT NOW"
                                                             : "WHO HELD IT AT THE END",
                     "allocated");
    print_callers(out, &callers, "");
    print_subsystems(out, analysis->holders.subsystems, least);
    print_threads(out, analysis, least);
}

void text_window_changes(FILE *out, const struct analysis *analysis)
{
    if (!analysis->window.narrowed || analysis->ledgers.count < 2)
        return;
    const struct ledger *first = analysis->ledgers.items;
    struct top_callers risen = top_callers_between(analysis, first, analysis->end);
    struct top_callers fallen = top_callers_between(analysis, analysis->end, first);
    if (risen.count + fallen.count == 0)
        return;
    terminal_heading(out, "WHO CHANGED, FROM %s TO %s", DURATION(first->time_ns),
                     DURATION(analysis->end->time_ns));
    print_callers(out, &risen, "+");
    print_callers(out, &fallen, "-");
}
