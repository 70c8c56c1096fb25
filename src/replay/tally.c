#include "replay/tally.h"

#include "replay/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void tally_run_init(struct tally_run *run, uint64_t duration_ns)
{
    *run = (struct tally_run){.curve.duration_ns = duration_ns};
    for (unsigned i = 0; i < RANKING_FIGURES; i++)
        run->figures[i] = NAN;
}

void tally_run_set_live(struct tally_run *run, uint64_t peak_live_bytes)
{
    run->figures[RANKING_PEAK_LIVE] = (double)peak_live_bytes;
    if (peak_live_bytes)
        run->figures[RANKING_RSS_OVER_LIVE] =
            run->figures[RANKING_PEAK_RSS] / (double)peak_live_bytes;
}

struct ranking *tally_begin(enum ranking_kind kind, const char *subject, const GPtrArray *backends)
{
    struct ranking *ranking = g_new(struct ranking, 1);
    *ranking = (struct ranking){
        .kind = kind,
        .subject = g_strdup(subject),
        .results = g_new0(struct ranking_result, backends->len + 1),
        .count = backends->len,
        .asked_count = backends->len,
        .recorded = {.error = NAN, .end_error = NAN},
        .notes = g_ptr_array_new_with_free_func(g_free),
    };
    for (unsigned i = 0; i < backends->len; i++)
        tally_name(&ranking->results[i], backends->pdata[i]);
    return ranking;
}

static void append_variable(GString *text, const char *name, size_t name_length, const char *value)
{
    g_autofree char *word = tally_shell_word(value);
    g_string_append_printf(text, "%s%.*s=%s", text->len ? " " : "", (int)name_length, name, word);
}

char *tally_shell_word(const char *text)
{
    static const char PLAIN[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+,-./:=@_%";
    return *text && !text[strspn(text, PLAIN)] ? g_strdup(text) : g_shell_quote(text);
}

void tally_name(struct ranking_result *result, const struct backend_spec *backend)
{
    GString *variables = g_string_new(NULL);
    if (backend->library[0])
        append_variable(variables, "LD_PRELOAD", strlen("LD_PRELOAD"), backend->library);
    for (char **setting = backend->settings; *setting; setting++) {
        size_t length = strcspn(*setting, "=");
        append_variable(variables, *setting, length, *setting + length + 1);
    }
    result->backend = g_strdup(backend->text);
    result->variables = g_string_free(variables, FALSE);
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static struct ranking_figure summarise(const struct tally_run *runs, size_t count,
                                       enum ranking_figure_id id)
{
    for (size_t i = 0; i < count; i++)
        if (!isfinite(runs[i].figures[id]))
            return (struct ranking_figure){0};
    double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = runs[i].figures[id];
    qsort(values, count, sizeof *values, by_value);
    double median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    double min = values[0], max = values[count - 1];
    g_free(values);
    return (struct ranking_figure){true, median, min, max, median > 0 ? (max - min) / median : 0};
}

// The line is that of the run whose peak is nearest to the median.
void tally_enter(struct ranking_result *result, const struct tally_run *runs, size_t count)
{
    result->runs = count;
    for (unsigned id = 0; id < RANKING_FIGURES; id++)
        result->figures[id] = summarise(runs, count, id);

    double median = result->figures[RANKING_PEAK_RSS].median;
    const struct tally_run *typical = runs;
    for (const struct tally_run *run = runs; run < runs + count; run++)
        if (fabs(run->figures[RANKING_PEAK_RSS] - median) <
            fabs(typical->figures[RANKING_PEAK_RSS] - median))
            typical = run;
    memcpy(result->points, typical->curve.points, sizeof result->points);
    result->point_count = typical->curve.count;
}

void tally_note(struct ranking *ranking, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(ranking->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static double peak_of(const struct ranking_result *result)
{
    return result->failure ? INFINITY : result->figures[RANKING_PEAK_RSS].median;
}

static int by_peak(const void *left, const void *right, void *results)
{
    const struct ranking_result *all = results;
    double a = peak_of(&all[*(const size_t *)left]), b = peak_of(&all[*(const size_t *)right]);
    return (a > b) - (a < b);
}

void tally_finish(struct ranking *ranking)
{
    ranking->order = g_new(size_t, ranking->count);
    for (size_t i = 0; i < ranking->count; i++)
        ranking->order[i] = i;
    qsort_r(ranking->order, ranking->count, sizeof *ranking->order, by_peak, ranking->results);

    const struct ranking_result *baseline = ranking_baseline(ranking);
    for (size_t place = 0; place < ranking->count; place++) {
        struct ranking_result *result = &ranking->results[ranking->order[place]];
        result->rank = result->failure ? 0 : place + 1;
        result->peak_change = result->failure || baseline->failure || ranking->distrust
                                  ? NAN
                                  : peak_of(result) / peak_of(baseline) - 1;
    }
    verdict_give(ranking);
}
