#include "analysis/totals.h"

enum { PUBLISH_STEP_BYTES = 64 * 1024 };

// Frees can outnumber allocations: of blocks made through the allocator's own API, or in a copy of
// a running process's counters.
static uint64_t remaining(uint64_t made, uint64_t freed)
{
    return (int64_t)(made - freed) > 0 ? made - freed : 0;
}

static void add_counts(struct model_counts *sum, const struct model_counts *part)
{
    sum->allocations += part->allocations;
    sum->requested_bytes += part->requested_bytes;
    sum->usable_bytes += part->usable_bytes;
    sum->frees += part->frees;
    sum->freed_bytes += part->freed_bytes;
}

// What a fork child inherited is live in it, but is not of its making.
static struct size_class count_class(const struct model *model, unsigned index)
{
    struct model_counts own = {0}, all = model->inherited[index];
    for (size_t i = 0; i < model->threads.count; i++)
        add_counts(&own, &model->threads.items[i].classes[index]);
    add_counts(&all, &own);
    return (struct size_class){
        .min_bytes = index ? wire_size_class_max_bytes(index - 1) + 1 : 1,
        .max_bytes = wire_size_class_max_bytes(index),
        .allocations = own.allocations,
        .frees = own.frees,
        .requested_bytes = own.requested_bytes,
        .usable_bytes = own.usable_bytes,
        .live_blocks = remaining(all.allocations, all.frees),
        .live_bytes = remaining(all.usable_bytes, all.freed_bytes),
        .unmatched_frees = remaining(all.frees, all.allocations),
    };
}

static void raise_peak(struct totals *totals, double live_bytes, uint64_t time_ns)
{
    if (!(live_bytes <= totals->peak_live_bytes.value)) {
        totals->peak_live_bytes.value = fmax(live_bytes, 0);
        totals->peak_live_time_ns = time_ns;
    }
}

static void find_peak(const struct model *model, const struct timeline *timeline,
                      struct totals *totals)
{
    const struct model_history *history = &model->history;
    if (history->is_exact && window_holds(&timeline->window, history->peak_live_time_ns)) {
        totals->peak_live_bytes = figure_exact((double)history->peak_live_bytes);
        totals->peak_live_time_ns = history->peak_live_time_ns;
        return;
    }
    totals->peak_live_bytes = NOT_OBSERVED;
    if (window_holds(&timeline->window, model->peak_live_time_ns))
        raise_peak(totals, (double)model->peak_live_bytes, model->peak_live_time_ns);
    for (size_t i = 0; i < timeline->count; i++)
        raise_peak(totals, (double)timeline->ticks[i].live_bytes, timeline->ticks[i].time_ns);
    if (window_holds(&timeline->window, model->duration_ns))
        raise_peak(totals, totals->live_bytes.value, model->duration_ns);
    totals->peak_live_bytes.error = (double)MAX(model->threads.count, 2) * PUBLISH_STEP_BYTES -
                                    PUBLISH_STEP_BYTES; // the shared slot holds nothing back
}

// The size of an older block may not be known until it is freed, and one that came or went while
// they were counted may be miscounted. So only the sum over all classes holds.
static void count_older_blocks(const struct model *model, const struct totals *own,
                               struct figure *live_bytes)
{
    uint64_t freed_bytes = 0;
    for (size_t i = 0; i < model->threads.count; i++)
        for (unsigned index = 0; index < WIRE_SIZE_CLASSES; index++)
            freed_bytes += model->threads.items[i].classes[index].freed_bytes;
    double change = (double)(int64_t)(own->usable_bytes - freed_bytes);
    *live_bytes = (struct figure){fmax(model->attachment.least_older_bytes + change, 0),
                                  model->attachment.older_bytes.error};
}

void totals_count(const struct model *model, const struct timeline *timeline, struct totals *totals,
                  struct size_class classes[WIRE_SIZE_CLASSES])
{
    *totals = (struct totals){
        .observed = !model->misses_blocks,
    };
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++) {
        classes[i] = count_class(model, i);
        totals->allocations += classes[i].allocations;
        totals->frees += classes[i].frees;
        totals->requested_bytes += classes[i].requested_bytes;
        totals->usable_bytes += classes[i].usable_bytes;
        totals->unmatched_frees += classes[i].unmatched_frees;
        totals->live_blocks += classes[i].live_blocks;
        totals->live_bytes.value += (double)classes[i].live_bytes;
    }
    if (model_is_attached(model)) {
        count_older_blocks(model, totals, &totals->live_bytes);
        totals->unmatched_frees = 0;
    }
    find_peak(model, timeline, totals);
    totals->peak_live_bytes.error += model->attachment.older_bytes.error;
    if (model_is_walked(model)) {
        const struct model_walk *walk = &model->layout->walk;
        totals->live_bytes.error =
            (double)(walk->unread_bytes + walk->doubtful_bytes + walk->missed_bytes);
        totals->peak_live_bytes = NOT_OBSERVED;
    }
    if (!model_has_live_bytes(model) || !figure_is_observed(model->attachment.older_bytes))
        totals->live_bytes = totals->peak_live_bytes = NOT_OBSERVED;
}
