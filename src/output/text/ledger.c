#include "output/text/ledger.h"

#include "output/text/terminal.h"

enum { LABEL_COLUMNS = 45, BAR_COLUMNS = 15, ARENAS_SHOWN = 16 };

// The ledger that the verdict is about, and one to set beside it.
struct columns {
    const struct ledger *main, *other; // `other` may be NULL
};

static struct words moment_in_words(const struct analysis *analysis, const struct ledger *ledger)
{
    struct words words = {"at peak"};
    bool running = analysis->model->state == TRACE_RUNNING && !analysis->window.narrowed;
    if (ledger == analysis->end && (running || ledger != analysis->peak))
        g_strlcpy(words.text, running ? "now" : "at end", sizeof words.text);
    else if (ledger == analysis->peak &&
             !g_str_equal(BYTES(ledger->rss_bytes), BYTES(analysis->timeline.peak_rss_bytes)))
        g_strlcpy(words.text, "near peak", sizeof words.text);
    else if (ledger != analysis->peak)
        g_snprintf(words.text, sizeof words.text, "at %s", DURATION(ledger->time_ns));
    return words;
}

static void print_row(FILE *out, const struct columns *columns, const char *label,
                      struct figure bytes, struct figure other_bytes, bool in_sum)
{
    if (!figure_is_observed(bytes)) {
        terminal_line(out, STYLE_FAINT, "  %-*snot observed", LABEL_COLUMNS, label);
        return;
    }
    double rss = (double)columns->main->rss_bytes;
    g_autofree char *error = figure_looks_estimated(bytes) && !figure_is_bound(bytes)
                                 ? g_strconcat("+/-", BYTES(bytes.error), NULL)
                                 : NULL;
    terminal_line(out, in_sum ? STYLE_PLAIN : STYLE_FAINT, "  %-*s%9s %-11s%4s %-*s %10s",
                  LABEL_COLUMNS, label, FIGURE(bytes), error ? error : "",
                  in_sum ? PERCENT(bytes.value, rss) : "", BAR_COLUMNS,
                  BAR(in_sum ? bytes.value : 0, rss, BAR_COLUMNS),
                  columns->other && figure_is_observed(other_bytes) ? FIGURE(other_bytes) : "");
}

static bool is_notable(const struct columns *columns, struct figure bytes)
{
    return bytes.value >= 1024 * 1024 && bytes.value >= 0.02 * (double)columns->main->rss_bytes;
}

// Without a trace or a walk, the kind of mapping is all that is known of the unexplained memory.
static void print_kinds(FILE *out, const struct columns *columns, const struct model_layout *layout)
{
    for (enum mapping_kind kind = 0; kind <= MAPPING_SHARED; kind++) {
        g_autofree char *label = g_strconcat("  ", mapping_kind_text(kind), NULL);
        if (layout->kind_bytes[kind] > 0)
            print_row(out, columns, label, figure_exact((double)layout->kind_bytes[kind]),
                      NOT_OBSERVED, false);
        for (guint i = 0; kind == MAPPING_ANONYMOUS && i < layout->largest_anonymous.count; i++) {
            const struct model_mapping *mapping = &layout->largest_anonymous.items[i];
            g_autofree char *place =
                g_strdup_printf("    in %s at 0x%" G_GINT64_MODIFIER "x",
                                BYTES(mapping->mapped_bytes), mapping->address);
            print_row(out, columns, place, figure_exact((double)mapping->resident_bytes),
                      NOT_OBSERVED, false);
        }
    }
}

// Only the outermost rows, which add up to RSS, have a share and a bar.
static void print_group(FILE *out, const struct columns *columns, enum ledger_group group,
                        bool has_sum)
{
    const struct ledger *ledger = columns->main, *other = columns->other ? columns->other : ledger;
    const char *indent = has_sum ? "  " : "";
    for (enum ledger_row row = 0; row < LEDGER_ROWS; row++) {
        bool is_empty = ledger->rows[row].value == 0 && other->rows[row].value == 0;
        if (ledger_group_of(row) != group ||
            (is_empty && row != LEDGER_LIVE && row != LEDGER_UNEXPLAINED))
            continue;
        g_autofree char *label = g_strconcat(indent, ledger_row_text(row), NULL);
        g_autofree char *part = g_strconcat(indent, "  of that, at the top of an arena", NULL);
        print_row(out, columns, label, ledger->rows[row], other->rows[row], !has_sum);
        if (row == LEDGER_RETAINED && is_notable(columns, ledger->arena_top_bytes))
            print_row(out, columns, part, ledger->arena_top_bytes, other->arena_top_bytes, false);
    }
}

static void print_sum(FILE *out, const struct columns *columns, enum ledger_group group,
                      const char *label, struct figure bytes, struct figure other_bytes)
{
    if (figure_is_observed(bytes))
        print_row(out, columns, label, bytes, other_bytes, true);
    print_group(out, columns, group, figure_is_observed(bytes));
}

static void print_rows(FILE *out, const struct columns *columns, const struct model_layout *layout)
{
    const struct ledger *ledger = columns->main, *other = columns->other ? columns->other : ledger;
    print_sum(out, columns, LEDGER_IN_USE, "in use", ledger->in_use_bytes, other->in_use_bytes);
    print_sum(out, columns, LEDGER_HELD, "freed, still resident", ledger->held_bytes,
              other->held_bytes);
    print_group(out, columns, LEDGER_REST, false);
    if (layout && !layout->is_walked)
        print_kinds(out, columns, layout);
    terminal_line(out, STYLE_HEADING, "  %-*s%9s %*s %10s", LABEL_COLUMNS, "RSS",
                  BYTES(ledger->rss_bytes), BAR_COLUMNS + 16, "",
                  columns->other ? BYTES(other->rss_bytes) : "");
    if (is_notable(columns, ledger->huge_page_bytes))
        print_row(out, columns, "  of that, in huge pages", ledger->huge_page_bytes,
                  other->huge_page_bytes, false);
    if (is_notable(columns, ledger->untouched_bytes))
        print_row(out, columns, "not in RSS: allocated but not yet touched",
                  ledger->untouched_bytes, other->untouched_bytes, false);
    if (is_notable(columns, ledger->swap_bytes))
        print_row(out, columns, "not in RSS: swapped out", ledger->swap_bytes, other->swap_bytes,
                  false);
}

void text_ledger(FILE *out, const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    if (!report->ledger)
        return;
    const struct ledger *other = report->ledger == analysis->peak ? analysis->end : analysis->peak;
    struct columns columns = {report->ledger, other == report->ledger ? NULL : other};
    terminal_heading(out, "%-*s%9s %*s %10s", LABEL_COLUMNS + 2, "WHERE THE RSS IS",
                     moment_in_words(analysis, columns.main).text, BAR_COLUMNS + 16, "",
                     columns.other ? moment_in_words(analysis, columns.other).text : "");
    print_rows(out, &columns, report->model->layout);
}

static int by_most_resident(const void *a, const void *b)
{
    double first = figure_or_zero(((const struct arena *)a)->resident_bytes);
    double second = figure_or_zero(((const struct arena *)b)->resident_bytes);
    return (first < second) - (first > second);
}

static void print_arena(FILE *out, const struct model *model, const struct arena *arena)
{
    const struct model_arena *seen = &model->arenas.items[arena->index];
    terminal_print(out, STYLE_PLAIN, "  %-3u %-12s %10s ", arena->index,
                   (model_is_traced(model) ? arena->index == 0 : seen->is_main) ? "(main)" : "",
                   FIGURE(arena->resident_bytes));
    if (model_is_traced(model))
        terminal_line(out, STYLE_PLAIN, "%10s %10s %10s %8s  %s", FIGURE(arena_used_bytes(arena)),
                      FIGURE(arena->free_bytes), FIGURE(arena->peak_live_bytes),
                      COUNT(arena->threads.value), arena->thread_names ? arena->thread_names : "");
    else
        terminal_line(out, STYLE_PLAIN, "%12s %12s %10s %6u %12s", FIGURE(arena->live_bytes),
                      FIGURE(arena->free_bytes), BYTES(seen->mapped_bytes), seen->heaps,
                      COUNT(arena->threads.value));
}

void text_arenas(FILE *out, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    size_t count = analysis->arenas.count;
    if (count < 2)
        return;
    g_autofree struct arena *arenas = g_memdup2(analysis->arenas.items, count * sizeof *arenas);
    qsort(arenas, count, sizeof *arenas, by_most_resident);
    if (model_is_traced(model))
        terminal_heading(out, "%-18s %10s %10s %10s %10s %8s  %s", "ARENAS AT THE PEAK", "resident",
                         "in use", "free", "own peak", "threads", "last used by");
    else
        terminal_heading(out, "%-18s %10s %12s %12s %10s %6s %12s",
                         model->layout->arenas_are_heaps ? "HEAPS" : "ARENAS", "resident", "in use",
                         "free", "mapped", "heaps", "threads");
    for (size_t i = 0; i < MIN(count, ARENAS_SHOWN); i++)
        print_arena(out, model, &arenas[i]);
    if (count > ARENAS_SHOWN)
        terminal_line(out, STYLE_FAINT, "  and %zu smaller ones, which --json lists",
                      count - ARENAS_SHOWN);
}
