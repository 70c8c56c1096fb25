#include "analysis/rounding.h"

double rounding_taken_bytes(const struct analysis *analysis, const struct site *site)
{
    return site_usage_block_bytes(&site->usage) + analysis->model->backend.block_overhead_bytes;
}

static double blocks_at(const struct analysis *analysis, const struct site *site,
                        const struct ledger *ledger)
{
    double size = site_usage_block_bytes(&site->usage);
    return size > 0 ? figure_or_zero(site_bytes_at(analysis->model, site->index, ledger)) / size
                    : 0;
}

double rounding_wasted_bytes(const struct analysis *analysis, const struct site *site,
                             const void *ledger)
{
    return blocks_at(analysis, site, ledger) *
           (rounding_taken_bytes(analysis, site) - site_usage_request_bytes(&site->usage));
}

// A site of many sizes is priced at the mean over its range of what the other allocator adds.
static double block_bytes_on(const struct allocator *other, const struct site_usage *usage)
{
    enum { STEPS = 61 };
    double least = (double)usage->min_requested_bytes, most = (double)usage->max_requested_bytes;
    double mean = site_usage_request_bytes(usage), added = 0;
    most = fmin(most, 2 * mean - least);
    for (int i = 0; i < STEPS; i++) {
        double request = round(least + (most - least) * i / (STEPS - 1));
        added += other->block_bytes(request) - request;
    }
    return mean + added / STEPS;
}

struct figure rounding_saved_by(const struct allocator *other, const struct analysis *analysis,
                                const struct ledger *ledger)
{
    double bytes = 0;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct site *site = &analysis->sites.items[i];
        double blocks = blocks_at(analysis, site, ledger);
        if (blocks > 0)
            bytes += blocks *
                     (rounding_taken_bytes(analysis, site) - block_bytes_on(other, &site->usage));
    }
    struct figure rounding = ledger->rows[LEDGER_ROUNDING];
    return figure_at_most((struct figure){bytes, rounding.error}, rounding);
}
