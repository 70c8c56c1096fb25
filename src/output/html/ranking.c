#include "output/html/ranking.h"

#include "output/html/page.h"
#include "output/json/ranking.h"

static const char script[] = {
#include "output/html/ranking_script.h"
    0};

void html_ranking_write(FILE *out, const struct ranking *ranking)
{
    bool predicted = ranking->kind == RANKING_PREDICTED;
    g_autofree char *title = g_strdup_printf(
        "%s %s", predicted ? "Predicted by replaying" : "Measured by running", ranking->subject);
    page_write(out, (struct page){title, ranking->verdict, script, json_ranking(ranking)});
}
