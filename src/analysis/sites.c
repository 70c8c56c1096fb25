#include "analysis/sites.h"

#include "analysis/callers.h"
#include "analysis/site_shares.h"

// A variance that is summed from few samples is itself too low too often, and 0 with none. One
// more sample's worth makes up for that.
static struct figure with_margin(struct estimate estimate, double step)
{
    estimate.variance = fmax(estimate.variance, 0) + step * step;
    return figure_estimated(estimate);
}

// The highest of many noisy readings is too high: by sqrt(2 ln n) standard errors, for a site whose
// blocks were all replaced n times.
static struct figure peak_bytes(const struct model_site *site, double step)
{
    struct figure peak = with_margin(site->peak_live_bytes, step);
    double turnovers = peak.value > 0 ? site->allocated_bytes.sum / peak.value : 1;
    peak.error *= 1 + sqrt(2 * log(fmax(turnovers, 1))) / FIGURE_STANDARD_ERRORS;
    return peak;
}

struct figure site_bytes_at(const struct model *model, size_t site, const struct ledger *ledger)
{
    if (!ledger || !figure_is_observed(ledger->heap_bytes))
        return NOT_OBSERVED;
    return site_share_of(model, ledger->survey, ledger->site_fullness, site);
}

static struct site read_site(const struct model *model, size_t index, const struct ledger *start,
                             const struct ledger *peak, const struct ledger *end)
{
    const struct model_site *recorded = &model->sites.items[index];
    double step = site_step_bytes(recorded);
    struct site site = {
        .index = index,
        .cut_short = recorded->cut_short,
        .usage.samples = recorded->samples,
        .usage.allocated_bytes = with_margin(recorded->allocated_bytes, step),
        .usage.live_bytes = with_margin(recorded->live_bytes, step),
        .usage.peak_live_bytes = peak_bytes(recorded, step),
        .usage.bytes_at_start = site_bytes_at(model, index, start),
        .usage.bytes_at_peak = site_bytes_at(model, index, peak),
        .usage.bytes_at_end = site_bytes_at(model, index, end),
        .usage.allocated_blocks = recorded->allocated_blocks,
        .usage.owned = recorded->owned,
        .usage.requested_bytes = recorded->requested_bytes,
        .usage.freed_bytes = recorded->freed_bytes,
        .usage.freed_elsewhere_bytes = recorded->freed_elsewhere_bytes,
        .usage.min_requested_bytes = recorded->min_requested_bytes,
        .usage.max_requested_bytes = recorded->max_requested_bytes,
        .usage.first_time_ns = recorded->first_time_ns,
        .usage.last_time_ns = recorded->last_time_ns,
    };
    memcpy(site.usage.freed_blocks, recorded->freed_blocks, sizeof recorded->freed_blocks);
    return site;
}

static int by_largest_peak(const void *a, const void *b)
{
    const struct site *first = a, *second = b;
    double difference = second->usage.peak_live_bytes.value - first->usage.peak_live_bytes.value;
    return difference != 0 ? (difference > 0 ? 1 : -1) : (int)first->index - (int)second->index;
}

void sites_read(const struct model *model, const struct ledger *start, const struct ledger *peak,
                const struct ledger *end, struct sites *sites)
{
    *sites = (struct sites){
        .items = g_new(struct site, model->sites.count + 1),
        .by_index = g_new0(struct site *, model->sites.count),
    };
    for (size_t i = 0; i < model->sites.count; i++)
        if (model->sites.items[i].samples || model->sites.items[i].peak_live_bytes.sum > 0)
            sites->items[sites->count++] = read_site(model, i, start, peak, end);
    qsort(sites->items, sites->count, sizeof *sites->items, by_largest_peak);
    for (size_t i = 0; i < sites->count; i++)
        sites->by_index[sites->items[i].index] = &sites->items[i];
    for (size_t i = 0; i < model->samples.count; i++) {
        const struct model_sample *sample = &model->samples.items[i];
        if (sites->by_index[sample->site])
            sites->by_index[sample->site]->usage.live_blocks += sample->weight;
    }
    callers_group(model->symbols, sites);
}

void sites_clear(struct sites *sites)
{
    g_free(sites->items);
    g_free(sites->callers);
    g_free(sites->by_index);
}

double site_usage_block_bytes(const struct site_usage *usage)
{
    return usage->owned.blocks > 0 ? usage->owned.bytes / usage->owned.blocks : 0;
}

double site_usage_request_bytes(const struct site_usage *usage)
{
    return usage->owned.blocks > 0 ? usage->owned.requested_bytes / usage->owned.blocks : 0;
}

int site_usage_median_decade(const struct site_usage *usage)
{
    double all = 0, so_far = 0;
    for (int decade = 0; decade < WIRE_LIFETIME_DECADES; decade++)
        all += usage->freed_blocks[decade];
    for (int decade = 0; decade < WIRE_LIFETIME_DECADES && all > 0; decade++) {
        so_far += usage->freed_blocks[decade];
        if (so_far >= all / 2)
            return decade;
    }
    return -1;
}
