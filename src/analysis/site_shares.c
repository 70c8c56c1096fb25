#include "analysis/site_shares.h"

struct span {
    double least, most;
};

// A fork child may have allocated nothing at a site whose blocks it inherited.
double site_step_bytes(const struct model_site *site)
{
    const struct estimate *bytes =
        site->allocated_bytes.sum > 0 ? &site->allocated_bytes : &site->peak_live_bytes;
    return bytes->sum > 0 ? fmax(bytes->variance / bytes->sum, 0) : 0;
}

// A site that has had no sample since the survey had at least those that it has now.
static struct span span_of(const struct model *model, const struct model_survey *survey,
                           size_t index)
{
    const model_shares *listed = &survey->live_sites;
    for (size_t i = 0; i < listed->count; i++)
        if (listed->items[i].site == index)
            return (struct span){listed->items[i].bytes, listed->items[i].bytes};
    const struct model_site *site = &model->sites.items[index];
    bool came_later = site->first_time_ns > survey->tick.time_ns && !model->process.forked;
    if (!survey->has_more_sites || came_later)
        return (struct span){0, 0};
    double most = fmin(listed->items[listed->count - 1].bytes, site->peak_live_bytes.sum);
    double least = site->last_time_ns <= survey->tick.time_ns ? site->live_bytes.sum : 0;
    return (struct span){fmin(least, most), most};
}

double site_shares_fullness(const struct model *model, const struct model_survey *survey)
{
    struct span all = {0, 0};
    for (size_t i = 0; survey->has_more_sites && i < model->sites.count; i++) {
        struct span span = span_of(model, survey, i);
        all = (struct span){all.least + span.least, all.most + span.most};
    }
    double rest = (double)survey->sampled_usable_bytes - all.least;
    return all.most > all.least ? CLAMP(rest / (all.most - all.least), 0, 1) : 0;
}

struct figure site_share_of(const struct model *model, const struct model_survey *survey,
                            double fullness, size_t site)
{
    struct span span = span_of(model, survey, site);
    double leeway = span.most - span.least;
    struct figure bytes = figure_sampled(round(span.least + fullness * leeway),
                                         site_step_bytes(&model->sites.items[site]));
    bytes.error += fmax(fullness, 1 - fullness) * leeway;
    return bytes;
}
