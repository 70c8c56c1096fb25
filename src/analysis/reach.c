#include "analysis/reach.h"

#include "analysis/thresholds.h"

static struct figure less(struct figure whole, struct figure part)
{
    struct figure rest = figure_difference(whole, part);
    return (struct figure){fmax(rest.value, 0), rest.error};
}

// Blocks in a thread's cache, or allocated unseen, look free but are not the allocator's to give.
static struct figure free_page_bytes(const struct causes *moment)
{
    const struct ledger *ledger = moment->ledger;
    if (!figure_is_observed(ledger->rows[LEDGER_RETAINED]))
        return figure_bound(ledger->held_bytes.value);
    return less(ledger->rows[LEDGER_RETAINED],
                figure_exact(figure_or_zero(moment->bytes[CAUSE_BYPASSED]) +
                             figure_or_zero(moment->bytes[CAUSE_THREAD_CACHES])));
}

// The main arena's top is within a trim's reach, and the others' are not.
static struct figure trimmed_bytes(const struct causes *moment)
{
    struct figure tops = moment->ledger->arena_top_bytes, pages = free_page_bytes(moment);
    if (moment->ledger->survey->arena_count < 2 || !figure_is_observed(tops))
        return pages;
    return moment->ledger->survey->has_exact_tops ? less(pages, tops) : figure_bound(pages.value);
}

// NAN without samples, or in a trace from before those peaks were kept: it has small blocks among
// its samples, and none in its arenas.
static double sum_of_small_peaks(const struct model *model)
{
    double bytes = 0, first = model_tuning(model).first_threshold_bytes;
    for (size_t i = 0; i < model->arenas.count; i++)
        bytes += model->arenas.items[i].small_peak_bytes;
    for (size_t i = 0; i < model->sites.count && bytes == 0; i++)
        if (model->sites.items[i].samples &&
            (double)model->sites.items[i].min_requested_bytes < first)
            return NAN;
    return model->samples_taken ? bytes : NAN;
}

// With large blocks mapped, each arena still keeps its own peak of small ones. Those peaks are
// known for the whole run only, and are taken to have grown as the small blocks' total did.
static double small_slack_bytes(const struct analysis *analysis, const struct causes *moment)
{
    const struct causes *last = moment + (analysis->end - moment->ledger);
    double ever = last->demand.earlier_small_bytes;
    double peaks = sum_of_small_peaks(analysis->model) *
                   (ever > 0 ? moment->demand.earlier_small_bytes / ever : 1);
    return fmax(peaks - moment->demand.small_bytes, 0);
}

static double freed_large_bytes(const struct analysis *analysis)
{
    double first = model_tuning(analysis->model).first_threshold_bytes, bytes = 0;
    for (unsigned i = wire_size_class((uint64_t)first) + 1; i < WIRE_SIZE_CLASSES; i++)
        bytes += (double)analysis->size_classes[i].usable_bytes -
                 (double)analysis->size_classes[i].live_bytes;
    return bytes;
}

// Which arenas end in free memory is luck, so another run may have this much at their tops.
static double most_top_bytes(const struct ledger *ledger)
{
    double arenas = (double)ledger->survey->arena_count;
    return figure_or_zero(ledger->arena_top_bytes) *
           (arenas > 1 ? 1 + FIGURE_STANDARD_ERRORS / sqrt(arenas) : 1);
}

// The free pages that small blocks do not account for. The tops that small blocks left may go too,
// or be in use again when the rest is freed, so where they are more there is only a bound.
static struct figure large_block_bytes(const struct analysis *analysis, const struct causes *moment)
{
    struct figure pages = free_page_bytes(moment), tops = moment->ledger->arena_top_bytes;
    if (thresholds_at(analysis->model, moment->ledger->time_ns).raised_to_bytes == 0)
        return figure_exact(0);
    double most = fmin(pages.value, freed_large_bytes(analysis) + figure_or_zero(tops));
    if (isnan(sum_of_small_peaks(analysis->model)))
        return figure_bound(most);
    double left = fmin(pages.value - small_slack_bytes(analysis, moment), most);
    if (left >= figure_or_zero(tops))
        return (struct figure){left, pages.error};
    double luck = most_top_bytes(moment->ledger) - tops.value;
    return figure_bound(fmin(fmin(tops.value + fmax(left, 0), most) + luck, pages.value));
}

// What a setting saves depends on how the free memory came about, which one look does not show.
static struct figure reached_after_a_walk(const struct model *model, const struct causes *moment,
                                          enum cure_reach reach)
{
    struct figure pages = free_page_bytes(moment);
    switch (reach) {
    case REACH_TRIMMED:
        return (struct figure){fmin((double)model->layout->walk.trimmable_bytes, pages.value),
                               pages.error};
    case REACH_LARGE_BLOCKS:
        return figure_bound(
            thresholds_at(model, moment->ledger->time_ns).raised_to_bytes > 0 ? pages.value : 0);
    case REACH_OTHER_ARENAS:
        return figure_bound(moment->bytes[CAUSE_ARENAS].value);
    default:
        return pages;
    }
}

struct figure reach_bytes(const struct analysis *analysis, const struct causes *moment,
                          enum cure_reach reach)
{
    if (model_is_walked(analysis->model))
        return reached_after_a_walk(analysis->model, moment, reach);
    switch (reach) {
    case REACH_SOME_PAGES:
        return figure_bound(free_page_bytes(moment).value);
    case REACH_TRIMMED:
        return trimmed_bytes(moment);
    case REACH_LARGE_BLOCKS:
        return large_block_bytes(analysis, moment);
    case REACH_OTHER_ARENAS:
        return moment->bytes[CAUSE_ARENAS];
    default:
        return free_page_bytes(moment);
    }
}

bool reach_large_blocks_fill_arenas(const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    double all = 0, small = sum_of_small_peaks(model);
    for (size_t i = 0; i < model->arenas.count; i++)
        all += model->arenas.items[i].peak_live_bytes.sum;
    return fmax((double)model->drift.heap_peak_bytes, all - small) > all / 2;
}
