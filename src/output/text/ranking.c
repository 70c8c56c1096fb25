#include "output/text/ranking.h"

#include "output/text/terminal.h"
#include "words/units.h"

#include <string.h>

enum { RANK_COLUMNS = 3, LEAST_NAME_COLUMNS = 10 };

enum part { MEDIAN, SPREAD, CHANGE };

struct column {
    enum ranking_figure_id figure;
    enum part part;
    int width; // 0 ends a table
};

static const struct column PREDICTED[] = {
    {RANKING_PEAK_RSS, MEDIAN, 10},
    {RANKING_PEAK_RSS, CHANGE, 7},
    {RANKING_END_RSS, MEDIAN, 11},
    {RANKING_RSS_OVER_LIVE, MEDIAN, 10},
    {RANKING_MADVISE_CALLS, MEDIAN, 10},
    {RANKING_MADVISE_BYTES, MEDIAN, 10},
    {0},
};

static const struct column MEASURED_MEMORY[] = {
    {RANKING_PEAK_RSS, MEDIAN, 10},
    {RANKING_PEAK_RSS, CHANGE, 7},
    {RANKING_PEAK_RSS, SPREAD, 8},
    {RANKING_FINAL_RSS, MEDIAN, 11},
    {RANKING_RSS_OVER_LIVE, MEDIAN, 10},
    {RANKING_VSZ, MEDIAN, 10},
    {0},
};

static const struct column MEASURED_TIME[] = {
    {RANKING_WALL, MEDIAN, 9},
    {RANKING_WALL, SPREAD, 8},
    {RANKING_USER, MEDIAN, 9},
    {RANKING_SYSTEM, MEDIAN, 10},
    {RANKING_MADVISE_CALLS, MEDIAN, 10},
    {RANKING_MADVISE_BYTES, MEDIAN, 10},
    {0},
};

static struct words in_words(const char *format, double value)
{
    struct words words;
    (void)snprintf(words.text, sizeof words.text, format, value);
    return words;
}

static struct words cell_of(const struct ranking_result *result, const struct column *column)
{
    const struct ranking_figure *figure = &result->figures[column->figure];
    if (!figure->known)
        return (struct words){"unknown"};
    if (column->part == SPREAD)
        return result->runs > 1 ? in_words("%.0f%%", 100 * figure->spread) : (struct words){"-"};
    if (column->part == CHANGE)
        return result->is_baseline || isnan(result->peak_change)
                   ? (struct words){"-"}
                   : in_words("%+.0f%%", round(100 * result->peak_change) + 0.0);
    switch (ranking_columns[column->figure].unit) {
    case RANKING_IN_BYTES:
        return bytes_in_words(figure->median);
    case RANKING_IN_COUNT:
        return count_in_words(figure->median);
    case RANKING_IN_NS:
        return duration_in_words(figure->median);
    default:
        return in_words("%.2f", figure->median);
    }
}

static const char *heading_of(const struct column *column)
{
    return column->part == SPREAD   ? "spread"
           : column->part == CHANGE ? "change"
                                    : ranking_columns[column->figure].heading;
}

static int name_columns(const struct ranking *ranking, const struct column *columns)
{
    int room = TERMINAL_COLUMNS - RANK_COLUMNS, widest = LEAST_NAME_COLUMNS;
    for (const struct column *column = columns; column->width; column++)
        room -= column->width;
    for (size_t i = 0; i < ranking->count; i++)
        widest = MAX(widest, (int)strlen(ranking->results[i].backend));
    return MIN(widest, room);
}

// A name is never cut, since its end is what tells it from its neighbours.
static void print_row(FILE *out, const struct ranking *ranking, const struct ranking_result *result,
                      const struct column *columns)
{
    enum style style = ranking->choice && result == ranking->choice ? STYLE_GOOD
                       : result->failure || result->storms          ? STYLE_BAD
                                                                    : STYLE_PLAIN;
    int width = name_columns(ranking, columns);
    terminal_print(out, style, "%*s ", RANK_COLUMNS - 1, result->rank ? COUNT(result->rank) : "-");
    if ((int)strlen(result->backend) > width) {
        terminal_line(out, style, "%s", result->backend);
        terminal_print(out, style, "%*s", RANK_COLUMNS + width, "");
    } else {
        terminal_cell(out, style, width, result->backend);
    }
    for (const struct column *column = columns; column->width && !result->failure; column++)
        terminal_print(out, style, " %*s", column->width - 1, cell_of(result, column).text);
    terminal_line(out, style, "%s", result->failure ? "    failed" : "");
}

static void print_table(FILE *out, const struct ranking *ranking, const char *title,
                        const struct column *columns)
{
    (void)fputc('\n', out);
    terminal_print(out, STYLE_HEADING, "%-*s", RANK_COLUMNS + name_columns(ranking, columns),
                   title);
    for (const struct column *column = columns; column->width; column++)
        terminal_print(out, STYLE_HEADING, "%*s", column->width, heading_of(column));
    (void)fputc('\n', out);
    for (size_t place = 0; place < ranking->count; place++)
        print_row(out, ranking, &ranking->results[ranking->order[place]], columns);
}

G_GNUC_PRINTF(3, 4) static void print_sentence(FILE *out, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    terminal_wrapped(out, style, 0, 2, text);
}

static void print_recording(FILE *out, const struct ranking *ranking)
{
    const struct ranking_result *baseline = ranking_baseline(ranking);
    if (isnan(ranking->recorded.error) || isnan(ranking->recorded.end_error))
        print_sentence(out, STYLE_BAD, "The replay could not be checked against the recorded run.");
    else
        print_sentence(
            out, ranking->distrust ? STYLE_BAD : STYLE_PLAIN,
            "Check: the recorded run peaked at %s on %s and ended at %s. Its replay is off by "
            "%+.1f%% and %+.1f%%. Each peak includes what was recorded outside the heap, about %s.",
            BYTES(ranking->recorded.peak_rss_bytes), baseline->backend,
            BYTES(ranking->recorded.end_rss_bytes), 100 * ranking->recorded.error,
            100 * ranking->recorded.end_error, BYTES(ranking->recorded.rest_bytes));
}

static void print_remarks(FILE *out, const struct ranking *ranking)
{
    for (size_t place = 0; place < ranking->count; place++) {
        const struct ranking_result *result = &ranking->results[ranking->order[place]];
        if (result->failure || result->remark)
            print_sentence(out, STYLE_BAD, "%s: %s", result->backend,
                           result->failure ? result->failure : result->remark);
    }
}

static void print_answer(FILE *out, const struct ranking *ranking)
{
    const struct ranking_result *choice = ranking->choice;
    if (ranking->kind == RANKING_PREDICTED)
        terminal_line(out, STYLE_PLAIN, "%s: %s allocations and frees%s on %s thread%s in %s",
                      ranking->process, COUNT(ranking->recorded.events),
                      ranking->recorded.is_sampled ? ", made from samples," : "",
                      COUNT(ranking->recorded.threads), PLURAL(ranking->recorded.threads),
                      DURATION(ranking->recorded.duration_ns));
    else
        terminal_line(out, STYLE_PLAIN, "%s", ranking->subject);
    (void)fputc('\n', out);
    terminal_wrapped(out, STYLE_HEADING, 0, 0, ranking->verdict);
    if (choice && !choice->is_baseline && choice->variables[0])
        terminal_line(out, STYLE_SETTING, "  %s", choice->variables);
}

void text_ranking(FILE *out, const struct ranking *ranking)
{
    print_answer(out, ranking);
    if (ranking->kind == RANKING_PREDICTED) {
        print_table(out, ranking, "PREDICTED", PREDICTED);
    } else if (ranking->choice) {
        print_table(out, ranking, "MEMORY", MEASURED_MEMORY);
        print_table(out, ranking, "TIME", MEASURED_TIME);
    }
    (void)fputc('\n', out);
    print_remarks(out, ranking);
    if (!ranking->choice && !ranking->distrust)
        return;
    if (ranking->kind == RANKING_PREDICTED)
        print_recording(out, ranking);
    else if (ranking->choice->runs > 1)
        print_sentence(out, STYLE_PLAIN,
                       "Medians of %u runs each. Spread is the highest less the lowest, over the "
                       "median.",
                       ranking->choice->runs);
    for (unsigned i = 0; i < ranking->notes->len; i++)
        print_sentence(out, STYLE_FAINT, "%s", (const char *)ranking->notes->pdata[i]);
}
