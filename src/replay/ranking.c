#include "replay/ranking.h"

const struct ranking_column ranking_columns[RANKING_FIGURES] = {
#define X(id, name, heading, unit) {#name, heading, RANKING_IN_##unit},
    RANKING_FIGURE_TABLE(X)
#undef X
};

const struct ranking_result *ranking_baseline(const struct ranking *ranking)
{
    const struct ranking_result *result = ranking->results;
    while (!result->is_baseline)
        result++;
    return result;
}

void ranking_free(struct ranking *ranking)
{
    if (!ranking)
        return;
    for (size_t i = 0; i < ranking->count; i++) {
        g_free(ranking->results[i].backend);
        g_free(ranking->results[i].variables);
        g_free(ranking->results[i].failure);
        g_free(ranking->results[i].remark);
    }
    g_free(ranking->results);
    g_free(ranking->order);
    g_free(ranking->subject);
    g_free(ranking->process);
    g_free(ranking->verdict);
    g_free(ranking->distrust);
    g_ptr_array_unref(ranking->notes);
    g_free(ranking);
}
