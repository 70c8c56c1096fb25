#include "replay/verdict.h"

#include "words/units.h"

// Closer figures do not rank. Those from samples are the less exact.
static const double TIE_SHARE = 0.05, SAMPLED_TIE_SHARE = 0.15, TIE_BYTES = 4 << 20;

// Giving back the heap a few times over is ordinary. A storm gives back what is gone already.
static const double STORM_TIMES_PEAK = 4, STORM_SHARE = 0.5;

static const struct ranking_figure *peak_of(const struct ranking_result *result)
{
    return &result->figures[RANKING_PEAK_RSS];
}

static void look_for_storm(struct ranking_result *result)
{
    double advised = result->figures[RANKING_MADVISE_BYTES].median;
    double readvised = result->figures[RANKING_READVISED_BYTES].median;
    result->storms = !result->failure && readvised > STORM_TIMES_PEAK * peak_of(result)->median &&
                     readvised > STORM_SHARE * advised;
    if (!result->storms)
        return;
    g_autofree char *earlier = result->remark;
    result->remark = g_strdup_printf(
        "a madvise storm: %s advised away, %s of it again with no use in between%s%s",
        BYTES(advised), PERCENT(readvised, advised), earlier ? "; " : "", earlier ? earlier : "");
}

static const struct ranking_figure *end_of(const struct ranking_result *result)
{
    return &result->figures[RANKING_END_RSS];
}

static bool is_as_low(const struct ranking *ranking, const struct ranking_figure *figure,
                      const struct ranking_figure *best)
{
    double share = ranking->recorded.is_sampled ? SAMPLED_TIE_SHARE : TIE_SHARE;
    return figure->median <= best->median + MAX(share * best->median, TIE_BYTES) ||
           figure->min <= best->max;
}

static bool peaks_as_low(const struct ranking *ranking, const struct ranking_result *result,
                         const struct ranking_result *best)
{
    return !result->failure && result->storms == best->storms &&
           is_as_low(ranking, peak_of(result), peak_of(best));
}

static bool is_as_good(const struct ranking *ranking, const struct ranking_result *result,
                       const struct ranking_result *best)
{
    return peaks_as_low(ranking, result, best) && is_as_low(ranking, end_of(result), end_of(best));
}

static const struct ranking_result *find_lowest_peak(const struct ranking *ranking)
{
    for (size_t place = 0; place < ranking->count; place++) {
        const struct ranking_result *result = &ranking->results[ranking->order[place]];
        if (!result->failure && !result->storms)
            return result;
    }
    const struct ranking_result *first = &ranking->results[ranking->order[0]];
    return first->failure ? NULL : first;
}

// Among those that peak alike, one that ends clearly lower wins.
static const struct ranking_result *find_best(const struct ranking *ranking)
{
    const struct ranking_result *lowest = find_lowest_peak(ranking), *best = lowest;
    for (size_t place = 0; lowest && place < ranking->count; place++) {
        const struct ranking_result *result = &ranking->results[ranking->order[place]];
        if (peaks_as_low(ranking, result, lowest) &&
            !is_as_low(ranking, end_of(best), end_of(result)))
            best = result;
    }
    return best;
}

static void name_equals(GString *text, const struct ranking *ranking,
                        const struct ranking_result *best)
{
    const char *lead = " About as low: ";
    for (size_t place = 0; place < ranking->count; place++) {
        const struct ranking_result *result = &ranking->results[ranking->order[place]];
        if (result != best && is_as_good(ranking, result, best)) {
            g_string_append_printf(text, "%s%s", lead, result->backend);
            lead = ", ";
        }
    }
    if (lead[0] == ',')
        g_string_append_c(text, '.');
}

static void recommend(GString *text, const struct ranking *ranking,
                      const struct ranking_result *best, const struct ranking_result *baseline)
{
    double peak = peak_of(best)->median, before = peak_of(baseline)->median;
    g_string_append_printf(text, "%s %s at %s", best->backend,
                           ranking->kind == RANKING_PREDICTED ? "would peak" : "peaks",
                           BYTES(peak));
    if (peaks_as_low(ranking, baseline, best))
        g_string_append_printf(text, ", much as %s does, but end at %s where that ends at %s",
                               baseline->backend, BYTES(end_of(best)->median),
                               BYTES(end_of(baseline)->median));
    else if (baseline->storms)
        g_string_append_printf(text, ", without the madvise storm of %s", baseline->backend);
    else if (!baseline->failure)
        g_string_append_printf(text, ", %s below the %s of %s", PERCENT(before - peak, before),
                               BYTES(before), baseline->backend);
    g_string_append_c(text, '.');
    name_equals(text, ranking, best);
}

void verdict_give(struct ranking *ranking)
{
    size_t working = 0;
    for (size_t i = 0; i < ranking->count; i++) {
        look_for_storm(&ranking->results[i]);
        working += !ranking->results[i].failure;
    }
    const struct ranking_result *best = find_best(ranking), *baseline = ranking_baseline(ranking);
    GString *text = g_string_new(NULL);
    if (best && !ranking->distrust)
        ranking->choice = is_as_good(ranking, baseline, best) ? baseline : best;
    if (!best)
        g_string_append(text, "No backend ran to the end.");
    else if (ranking->distrust)
        g_string_printf(text, "This prediction is not to be trusted, and no saving is given: %s.",
                        ranking->distrust);
    else if (working == 1)
        g_string_printf(text, "%s peaks at %s.", best->backend, BYTES(peak_of(best)->median));
    else if (ranking->choice == baseline)
        g_string_printf(text, "Keep %s, which peaks at %s: none of the others does clearly better.",
                        baseline->backend, BYTES(peak_of(baseline)->median));
    else
        recommend(text, ranking, best, baseline);

    for (size_t i = 0; i < ranking->count; i++)
        if (ranking->results[i].storms && (!ranking->results[i].is_baseline || best->storms))
            g_string_append_printf(text, " Avoid %s: it has a madvise storm.",
                                   ranking->results[i].backend);
    ranking->verdict = g_string_free(text, FALSE);
}
