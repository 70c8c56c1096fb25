#include "analysis/unobserved_end.h"

#include "analysis/callers.h"
#include "words/units.h"

// Ticks come at least ten times a second while a program allocates. A block that had this long to
// show in them, and did not, was not being filled.
#define RECENT_NS 250e6

// Less than this, or than a tenth of RSS, would not change what the report says.
#define MIN_BYTES (8.0 * 1024 * 1024)
#define MIN_SHARE 0.1

struct stretch {
    const struct model_tick *from;
    double heap_bytes, mapped_bytes; // added since
    double unseen_bytes;             // of those, what RSS had not grown by
};

static struct stretch stretch_since(const struct analysis *analysis, const struct model_tick *from,
                                    const struct model_tick *last)
{
    const struct model_new_mapping *mapping = &analysis->model->last_large_mapping;
    struct stretch stretch = {
        .from = from,
        .heap_bytes = fmax(analysis->totals.live_bytes.value - (double)from->live_bytes, 0),
        .mapped_bytes = mapping->time_ns > from->time_ns ? (double)mapping->bytes : 0,
    };
    stretch.unseen_bytes = stretch.heap_bytes + stretch.mapped_bytes -
                           fmax((double)last->rss_bytes - (double)from->rss_bytes, 0);
    return stretch;
}

static size_t largest_site_since(const struct model *model, uint64_t time_ns)
{
    double *bytes = g_new0(double, model->sites.count);
    size_t largest = MODEL_UNKNOWN_SITE;
    for (size_t i = 0; i < model->samples.count; i++) {
        const struct model_sample *sample = &model->samples.items[i];
        if (sample->time_ns <= time_ns)
            continue;
        bytes[sample->site] += sample->weight * (double)sample->usable_bytes;
        largest = bytes[sample->site] > bytes[largest] ? sample->site : largest;
    }
    g_free(bytes);
    return largest;
}

static char *describe(const struct model *model, const struct stretch *stretch,
                      const struct model_tick *last)
{
    bool is_heap = stretch->heap_bytes >= stretch->mapped_bytes;
    double bytes = is_heap ? stretch->heap_bytes : stretch->mapped_bytes;
    size_t site = is_heap ? largest_site_since(model, stretch->from->time_ns)
                          : model->last_large_mapping.site;
    const char *who =
        site == MODEL_UNKNOWN_SITE ? "the program" : callers_attribute(model->symbols, site).caller;
    return g_strdup_printf("RSS at the end: it was last seen at %s, when %s had just %s %s, so it "
                           "may have reached %s",
                           BYTES(last->rss_bytes), who, is_heap ? "allocated" : "mapped",
                           BYTES(bytes), BYTES((double)last->rss_bytes + stretch->unseen_bytes));
}

char *unobserved_end_in_words(const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    if (model->state != TRACE_UNFINISHED || !window_holds(&analysis->window, model->duration_ns))
        return NULL;
    const struct model_tick *last = NULL;
    struct stretch worst = {0};
    for (size_t i = model->ticks.count; i-- > 0;) {
        const struct model_tick *tick = &model->ticks.items[i];
        if (!tick->has_rss)
            continue;
        last = last ?: tick;
        struct stretch stretch = stretch_since(analysis, tick, last);
        // An earlier start must show more than noise, or it would count older blocks in.
        if (stretch.unseen_bytes > worst.unseen_bytes * (1 + MIN_SHARE))
            worst = stretch;
        if ((double)(last->time_ns - tick->time_ns) > RECENT_NS)
            break;
    }
    if (!worst.from || worst.unseen_bytes < fmax(MIN_BYTES, MIN_SHARE * (double)last->rss_bytes))
        return NULL;
    return describe(model, &worst, last);
}
