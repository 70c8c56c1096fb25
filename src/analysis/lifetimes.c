#include "analysis/lifetimes.h"

static void fill(struct lifetimes *lifetimes, const struct model_lifetimes *freed,
                 const struct model_lifetimes *live)
{
    for (unsigned i = 0; i < WIRE_LIFETIME_BUCKETS; i++) {
        lifetimes->buckets[i] = (struct lifetime_bucket){
            .max_ns = wire_lifetime_max_ns(i),
            .blocks = figure_estimated(freed->blocks[i]),
            .still_live_blocks = figure_estimated(live->blocks[i]),
            .bytes = freed->bytes[i],
            .still_live_bytes = live->bytes[i],
        };
    }
    memcpy(lifetimes->freed_by_size, freed->blocks_by_size, sizeof freed->blocks_by_size);
    memcpy(lifetimes->still_live_by_size, live->blocks_by_size, sizeof live->blocks_by_size);
}

static void add_live_sample(struct model_lifetimes *live, const struct model_sample *sample,
                            uint64_t now_ns)
{
    unsigned bucket = wire_lifetime_bucket(now_ns - MIN(sample->time_ns, now_ns));
    uint64_t usable_bytes = sample->usable_bytes;
    double weight = sample->weight;
    live->blocks[bucket].sum += weight;
    live->blocks[bucket].variance += weight * (weight - 1);
    live->bytes[bucket] += weight * (double)usable_bytes;
    live->blocks_by_size[wire_size_group(usable_bytes)][bucket] += weight;
}

void lifetimes_estimate(const struct model *model, struct lifetimes *lifetimes)
{
    if (model->history.is_exact) {
        *lifetimes = (struct lifetimes){.observed = true, .exact = true};
        fill(lifetimes, &model->history.freed, &model->history.still_live);
        return;
    }
    struct model_lifetimes live = {0};
    for (size_t i = 0; i < model->samples.count; i++)
        if (!model_is_attached(model) || model->samples.items[i].time_ns) // else of no known age
            add_live_sample(&live, &model->samples.items[i], model->duration_ns);
    *lifetimes = (struct lifetimes){
        .observed = model->samples_taken > 0 || model->samples.count > 0,
    };
    fill(lifetimes, &model->lifetimes, &live);
}

void lifetimes_by_decade(const struct lifetimes *lifetimes,
                         struct lifetime_bucket decades[WIRE_LIFETIME_DECADES])
{
    memset(decades, 0, WIRE_LIFETIME_DECADES * sizeof *decades);
    for (unsigned i = 0; i < WIRE_LIFETIME_BUCKETS; i++) {
        const struct lifetime_bucket *bucket = &lifetimes->buckets[i];
        struct lifetime_bucket *decade = &decades[wire_lifetime_decade(i)];
        decade->max_ns = bucket->max_ns;
        decade->blocks = figure_sum(decade->blocks, bucket->blocks);
        decade->still_live_blocks =
            figure_sum(decade->still_live_blocks, bucket->still_live_blocks);
        decade->bytes += bucket->bytes;
        decade->still_live_bytes += bucket->still_live_bytes;
    }
}
