#include "analysis/thresholds.h"

static bool freed_a_block_by(const struct model_site *site, uint64_t time_ns)
{
    for (unsigned decade = 0; decade < WIRE_LIFETIME_DECADES; decade++)
        if (site->freed_blocks[decade] > 0)
            return site->first_time_ns < time_ns &&
                   wire_lifetime_max_ns(2 * decade) <= time_ns - site->first_time_ns;
    return false;
}

// The trace keeps only the largest such free, and that is often part of the teardown. A block that
// is large enough to matter is also sampled, so the sites tell of the earlier ones.
static void find_earlier_rise(const struct model *model, uint64_t time_ns, double first_bytes,
                              struct thresholds *thresholds)
{
    for (size_t i = 0; i < model->sites.count; i++) {
        const struct model_site *site = &model->sites.items[i];
        double bytes = (double)site->min_requested_bytes;
        if (bytes > fmax(thresholds->raised_to_bytes, first_bytes) &&
            bytes <= (double)model->drift.freed_bytes && freed_a_block_by(site, time_ns))
            *thresholds = (struct thresholds){0, bytes, site->first_time_ns, i};
    }
}

static struct thresholds thresholds_now(const struct model *model)
{
    const struct model_walk *walk = &model->layout->walk;
    double bytes = (double)walk->mmap_threshold_bytes;
    bool is_raised = walk->thresholds_move && bytes > model_tuning(model).first_threshold_bytes;
    return (struct thresholds){(double)walk->trim_threshold_bytes,
                               .raised_to_bytes = is_raised ? bytes : 0};
}

struct thresholds thresholds_at(const struct model *model, uint64_t time_ns)
{
    if (model_is_walked(model))
        return thresholds_now(model);
    const struct model_drift *drift = &model->drift;
    struct thresholds thresholds = {0};
    struct tuning tuning = model_tuning(model);
    if (tuning.thresholds_move && drift->freed_bytes) {
        if (drift->time_ns <= time_ns)
            thresholds =
                (struct thresholds){0, (double)drift->freed_bytes, drift->time_ns, drift->site};
        else
            find_earlier_rise(model, time_ns, tuning.first_threshold_bytes, &thresholds);
    }
    thresholds.trim_bytes = tuning.has_trim_threshold ? tuning.trim_threshold_bytes
                                                      : fmax(2 * thresholds.raised_to_bytes,
                                                             tuning.first_threshold_bytes);
    return thresholds;
}
