#include "output/json/ranking.h"

#include "output/json/fields.h"

enum { SCHEMA = 1 };

static void put_value(json_object *parent, const char *name, enum ranking_unit unit, double value)
{
    (unit == RANKING_IN_RATIO ? json_put_real : json_put_whole)(parent, name, value);
}

static void put_columns(json_object *list)
{
    static const char *const units[] = {
        [RANKING_IN_BYTES] = "bytes",
        [RANKING_IN_RATIO] = "ratio",
        [RANKING_IN_COUNT] = "count",
        [RANKING_IN_NS] = "ns",
    };
    for (size_t i = 0; i < RANKING_FIGURES; i++) {
        json_object *column = json_put_object(list, NULL);
        json_put_text(column, "name", ranking_columns[i].name);
        json_put_text(column, "heading", ranking_columns[i].heading);
        json_put_text(column, "unit", units[ranking_columns[i].unit]);
    }
}

static void put_timeline(json_object *timeline, const struct ranking_result *result)
{
    for (size_t i = 0; i < result->point_count; i++) {
        json_object *point = json_put_object(timeline, NULL);
        json_put_count(point, "time_ns", result->points[i].time_ns);
        json_put_count(point, "rss_bytes", result->points[i].rss_bytes);
    }
}

static void put_ranges(json_object *row, const struct ranking_result *result)
{
    json_object *ranges = json_put_object(row, "ranges");
    for (unsigned i = 0; i < RANKING_FIGURES; i++) {
        const struct ranking_figure *figure = &result->figures[i];
        if (!figure->known)
            continue;
        json_object *range = json_put_object(ranges, ranking_columns[i].name);
        put_value(range, "min", ranking_columns[i].unit, figure->min);
        put_value(range, "max", ranking_columns[i].unit, figure->max);
        json_put_real(range, "spread", figure->spread);
    }
}

static void put_result(json_object *row, const struct ranking *ranking,
                       const struct ranking_result *result)
{
    json_put_text(row, "backend", result->backend);
    json_put_text(row, "variables", result->variables);
    json_put_whole(row, "rank", result->rank ? (double)result->rank : NAN);
    json_put_bool(row, "baseline", result->is_baseline);
    json_put_text(row, "failure", result->failure);
    json_put_text(row, "remark", result->remark);
    json_put_bool(row, "madvise_storm", result->storms);
    for (unsigned i = 0; i < RANKING_FIGURES; i++)
        put_value(row, ranking_columns[i].name, ranking_columns[i].unit,
                  result->figures[i].known ? result->figures[i].median : NAN);
    json_put_real(row, "peak_change", result->peak_change);
    if (ranking->kind == RANKING_MEASURED) {
        json_put_count(row, "runs", result->runs);
        put_ranges(row, result);
    }
    put_timeline(json_put_array(row, "timeline"), result);
}

static void put_recording(json_object *root, const struct ranking *ranking)
{
    json_object *recorded = json_put_object(root, "recorded");
    uint64_t peak_bytes = ranking->recorded.peak_rss_bytes;
    uint64_t end_bytes = ranking->recorded.end_rss_bytes;
    json_put_text(recorded, "backend", ranking_baseline(ranking)->backend);
    json_put_count(recorded, "events", ranking->recorded.events);
    json_put_count(recorded, "threads", ranking->recorded.threads);
    json_put_count(recorded, "duration_ns", ranking->recorded.duration_ns);
    json_put_whole(recorded, "peak_rss_bytes", peak_bytes ? (double)peak_bytes : NAN);
    json_put_whole(recorded, "rest_bytes", peak_bytes ? (double)ranking->recorded.rest_bytes : NAN);
    json_put_real(recorded, "replay_error", ranking->recorded.error);
    json_put_whole(recorded, "end_rss_bytes", end_bytes ? (double)end_bytes : NAN);
    json_put_real(recorded, "end_replay_error", ranking->recorded.end_error);
    json_put_bool(recorded, "sampled", ranking->recorded.is_sampled);
    json_put_bool(root, "trusted", !ranking->distrust);
    json_put_count(root, "needed_bytes", ranking->needed_bytes);
    put_result(json_put_object(recorded, "replayed"), ranking, ranking_baseline(ranking));
}

json_object *json_ranking(const struct ranking *ranking)
{
    bool predicted = ranking->kind == RANKING_PREDICTED;
    json_object *root = json_object_new_object();
    json_put_count(root, "schema", SCHEMA);
    json_put_text(root, "kind", predicted ? "predicted" : "measured");
    json_put_text(root, predicted ? "trace" : "command", ranking->subject);
    json_put_text(root, "process", ranking->process);
    json_put_text(root, "verdict", ranking->verdict);
    json_put_text(root, "choice", ranking->choice ? ranking->choice->backend : NULL);
    put_columns(json_put_array(root, "columns"));

    json_object *results = json_put_array(root, "results");
    for (size_t i = 0; i < ranking->asked_count; i++)
        put_result(json_put_object(results, NULL), ranking, &ranking->results[i]);
    if (predicted)
        put_recording(root, ranking);
    json_object *notes = json_put_array(root, "notes");
    for (unsigned i = 0; i < ranking->notes->len; i++)
        json_put_text(notes, NULL, ranking->notes->pdata[i]);
    return root;
}
