#include "output/html/ranking.h"

#include "output/html/page.h"

static const char script[] = {
#include "output/html/ranking_script.h"
    0};

static void put_columns(json_object *list)
{
    static const char *const units[] = {
        [RANKING_IN_BYTES] = "bytes",
        [RANKING_IN_RATIO] = "ratio",
        [RANKING_IN_COUNT] = "count",
        [RANKING_IN_NS] = "duration",
    };
    for (size_t i = 0; i < RANKING_FIGURES; i++) {
        json_object *column = json_put_object(list, NULL);
        json_put_text(column, "name", ranking_columns[i].name);
        json_put_text(column, "heading", ranking_columns[i].heading);
        json_put_text(column, "unit", units[ranking_columns[i].unit]);
    }
}

static void put_figures(json_object *figures, const struct ranking_result *result)
{
    for (size_t i = 0; i < RANKING_FIGURES; i++) {
        if (!result->figures[i].known)
            continue;
        json_object *figure = json_put_object(figures, ranking_columns[i].name);
        json_put_real(figure, "median", result->figures[i].median);
        json_put_real(figure, "min", result->figures[i].min);
        json_put_real(figure, "max", result->figures[i].max);
    }
}

static void put_result(json_object *entry, const struct ranking_result *result)
{
    page_put_text(entry, "backend", result->backend);
    page_put_text(entry, "failure", result->failure);
    page_put_text(entry, "remark", result->remark);
    json_put_bool(entry, "is_baseline", result->is_baseline);
    json_put_count(entry, "rank", result->rank);
    json_put_count(entry, "runs", result->runs);
    json_put_real(entry, "peak_change", result->peak_change);
    put_figures(json_put_object(entry, "figures"), result);
    json_object *points = json_put_array(entry, "points");
    for (size_t i = 0; i < result->point_count; i++) {
        json_object *point = json_put_array(points, NULL);
        json_put_count(point, NULL, result->points[i].time_ns);
        json_put_count(point, NULL, result->points[i].rss_bytes);
    }
}

void html_ranking_write(FILE *out, const struct ranking *ranking)
{
    bool predicted = ranking->kind == RANKING_PREDICTED;
    g_autofree char *title = g_strdup_printf(
        "%s %s", predicted ? "Predicted by replaying" : "Measured by running", ranking->subject);
    json_object *root = json_object_new_object();
    json_put_bool(root, "predicted", predicted);
    page_put_text(root, "headline", title);
    page_put_text(root, "verdict", ranking->verdict);
    page_put_texts(root, "notes", ranking->notes);
    page_put_text(root, "variables", ranking->choice ? ranking->choice->variables : NULL);
    if (predicted && ranking->recorded.peak_rss_bytes)
        json_put_count(root, "recorded_peak", ranking->recorded.peak_rss_bytes);
    put_columns(json_put_array(root, "columns"));
    json_object *results = json_put_array(root, "results");
    for (size_t i = 0; i < ranking->count; i++)
        put_result(json_put_object(results, NULL), &ranking->results[ranking->order[i]]);
    page_write(out, (struct page){title, ranking->verdict, script, root});
}
