#include "analysis/top_callers.h"

#include "analysis/callers.h"

static int by_most_bytes(const void *a, const void *b)
{
    double first = ((const struct top_caller *)a)->bytes,
           second = ((const struct top_caller *)b)->bytes;
    return (first < second) - (first > second);
}

static void add_site(GArray *all, const struct analysis *analysis, const struct site *site,
                     double bytes)
{
    struct attribution attribution = callers_attribute(analysis->model->symbols, site->index);
    for (unsigned i = 0; i < all->len; i++) {
        struct top_caller *entry = &g_array_index(all, struct top_caller, i);
        if (entry->caller == attribution.caller && entry->via == attribution.via) {
            entry->bytes += bytes;
            return;
        }
    }
    g_array_append_val(
        all, ((struct top_caller){attribution.caller, attribution.via, site, bytes, NULL}));
}

struct top_callers top_callers_by(const struct analysis *analysis, top_caller_measure *measure,
                                  const void *context)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct top_caller));
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct site *site = &analysis->sites.items[i];
        double bytes = site->caller ? measure(analysis, site, context) : 0;
        if (bytes > 0)
            add_site(all, analysis, site, bytes);
    }
    g_array_sort(all, by_most_bytes);
    struct top_callers top = {0};
    for (unsigned i = 0; i < MIN(all->len, G_N_ELEMENTS(top.items)); i++)
        if (g_array_index(all, struct top_caller, i).bytes >= top.items[0].bytes / 10)
            top.items[top.count++] = g_array_index(all, struct top_caller, i);
    for (size_t i = 0; i < top.count; i++)
        top.items[i].subsystem =
            callers_subsystem(analysis->model, top.items[i].site->index).subsystem;
    return top;
}

static double live_bytes(G_GNUC_UNUSED const struct analysis *analysis, const struct site *site,
                         G_GNUC_UNUSED const void *context)
{
    return site->usage.live_bytes.value;
}

struct top_callers top_callers_now(const struct analysis *analysis)
{
    return top_callers_by(analysis, live_bytes, NULL);
}

static double difference(const struct analysis *analysis, const struct site *site,
                         const void *context)
{
    const struct ledger *const *ledgers = context;
    return site_bytes_at(analysis->model, site->index, ledgers[1]).value -
           site_bytes_at(analysis->model, site->index, ledgers[0]).value;
}

struct top_callers top_callers_between(const struct analysis *analysis, const struct ledger *low,
                                       const struct ledger *high)
{
    const struct ledger *ledgers[] = {low, high};
    return top_callers_by(analysis, difference, ledgers);
}

struct words request_sizes_in_words(const struct site_usage *usage)
{
    if ((double)usage->max_requested_bytes <= 1.02 * (double)usage->min_requested_bytes)
        return size_in_words(usage->max_requested_bytes);
    struct words words;
    g_snprintf(words.text, sizeof words.text, "about %s",
               size_in_words((uint64_t)fmin(site_usage_request_bytes(usage), 0x1p60)).text);
    return words;
}
