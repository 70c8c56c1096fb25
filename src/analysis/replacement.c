#include "analysis/replacement.h"

static double bytes_of(const struct model_sample *sample)
{
    return sample->weight * (double)sample->usable_bytes;
}

static double net_bytes_of(const struct model *model, unsigned size_class)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < model->threads.count; i++) {
        const struct model_counts *counts = &model->threads.items[i].classes[size_class];
        bytes += counts->usable_bytes - counts->freed_bytes;
    }
    return (double)(int64_t)bytes;
}

// Of each class's newer blocks, the share that is a gain.
static void find_net_shares(const struct model *model, double shares[WIRE_SIZE_CLASSES])
{
    double newer[WIRE_SIZE_CLASSES] = {0};
    for (size_t i = 0; i < model->samples.count; i++) {
        const struct model_sample *sample = &model->samples.items[i];
        newer[wire_size_class(sample->usable_bytes)] += sample->time_ns ? bytes_of(sample) : 0;
    }
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++)
        shares[i] = newer[i] > 0 ? fmin(fmax(net_bytes_of(model, i) / newer[i], 0), 1) : 0;
}

double *replacement_net_bytes_by_site(const struct model *model, uint64_t from_ns,
                                      double rise_bytes)
{
    if (!model_is_attached(model))
        return NULL;
    double shares[WIRE_SIZE_CLASSES], sum = 0, *by_site = g_new0(double, model->sites.count);
    find_net_shares(model, shares);
    for (size_t i = 0; i < model->samples.count; i++) {
        const struct model_sample *sample = &model->samples.items[i];
        if (!sample->time_ns || sample->time_ns < from_ns)
            continue;
        double bytes = bytes_of(sample) * shares[wire_size_class(sample->usable_bytes)];
        by_site[sample->site] += bytes;
        sum += bytes;
    }
    if (sum >= rise_bytes / 2)
        return by_site;
    g_free(by_site);
    return NULL;
}
