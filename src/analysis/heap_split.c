#include "analysis/heap_split.h"

#include <sys/mman.h>

// What one window of the census stands for.
#define WINDOW_WEIGHT_BYTES ((double)WIRE_CENSUS_PERIOD_BYTES)

static double census_free_bytes(const struct model_census *census)
{
    return (double)census->retained_bytes + (double)census->lazy_bytes +
           (double)census->fragmented_bytes;
}

// The live bytes that are resident. Live bytes and resident bytes are both exact, so each of the
// census's three counts gives an estimate of their overlap. A count's variance grows with the
// count, so the smallest of them decides. Below two windows' worth, the census can tell nothing.
static struct figure resident_live_bytes(const struct model *model,
                                         const struct model_survey *survey, double live,
                                         struct figure heap)
{
    double most = fmin(live, heap.value), most_possible = fmin(live, heap.value + heap.error);
    if (!survey->has_census || survey->is_blind || most < 2 * WINDOW_WEIGHT_BYTES)
        return (struct figure){most, fmax(most, most_possible - most)};
    double used = WIRE_CENSUS_WEIGHT * (double)survey->census.live_bytes;
    double untouched = WIRE_CENSUS_WEIGHT * (double)survey->census.untouched_bytes;
    double unused = WIRE_CENSUS_WEIGHT * census_free_bytes(&survey->census);
    bool misses_pages = survey->skipped_bytes[WIRE_OWNER_ALLOCATOR];
    const struct {
        double estimate, count, error; // the last is that of what the count is set against
    } views[] = {
        {used, used, misses_pages ? heap.error : 0},
        {live - untouched, untouched, misses_pages || model->has_unseen_frees ? live : 0},
        {heap.value - unused, unused, heap.error},
    };

    double sum = 0, weights = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        double weight = 1 / (WINDOW_WEIGHT_BYTES * fmax(views[i].count, WINDOW_WEIGHT_BYTES) +
                             views[i].error * views[i].error);
        sum += weight * views[i].estimate;
        weights += weight;
    }
    double cut_off = CLAMP(sum / weights, most, most_possible) - most;
    return (struct figure){round(CLAMP(sum / weights, 0, most)),
                           fmin(FIGURE_STANDARD_ERRORS / sqrt(weights) + cut_off, most_possible)};
}

// Rounding that fills whole pages at the end of large blocks, which nothing need ever touch.
static double whole_page_rounding_bytes(const struct model *model,
                                        const struct model_survey *survey)
{
    double bytes = 0;
    for (size_t i = 0; i < survey->live_sites.count; i++) {
        const struct model_site *site = &model->sites.items[survey->live_sites.items[i].site];
        if (!(site->owned.blocks > 0 && site->owned.bytes > 0))
            continue;
        double usable = site->owned.bytes / site->owned.blocks;
        double rounding = usable - site->owned.requested_bytes / site->owned.blocks;
        double pages = floor(fmax(rounding + 1, 0) / WIRE_CENSUS_PAGE_BYTES);
        bytes += survey->live_sites.items[i].bytes * pages * WIRE_CENSUS_PAGE_BYTES / usable;
    }
    return bytes;
}

// Of usable bytes. Each sample's share lies between 0 and 1, which bounds the variance.
static struct figure rounding_share_of(const struct model *model, const struct model_survey *survey,
                                       double overall_share)
{
    double usable = (double)survey->sampled_usable_bytes;
    if (usable == 0)
        return (struct figure){overall_share, fmax(overall_share, 0.1)};
    double share = CLAMP(1 - (double)survey->sampled_requested_bytes / usable, 0, 1);
    double interval = model->sample_bytes > 1 ? (double)model->sample_bytes : 0;
    double error = FIGURE_STANDARD_ERRORS * sqrt(share * (1 - share) * interval / usable);
    return (struct figure){share, fmin(error, 1)};
}

static struct figure resident_rounding_bytes(const struct model *model, const struct ledger *ledger,
                                             double overall_share, double header_bytes, double used)
{
    const struct model_survey *survey = ledger->survey;
    struct figure rounding = figure_scaled(rounding_share_of(model, survey, overall_share),
                                           fmax((double)survey->tick.live_bytes, 0));
    double untouched =
        fmin(whole_page_rounding_bytes(model, survey), figure_or_zero(ledger->untouched_bytes));
    double bytes = round(header_bytes + fmax(rounding.value - untouched, 0));
    return (struct figure){fmin(bytes, used), fmin(rounding.error, used)};
}

// The share of `whole` that `seen` is of `all_seen`, both counted by the census.
static struct figure part_of(struct figure whole, double seen, double all_seen)
{
    double windows = all_seen / WIRE_WINDOW_BYTES;
    if (windows == 0)
        return (struct figure){0, whole.value + whole.error};
    double share = seen / all_seen;
    double variance = (share * (1 - share) + 1 / (windows + 1)) / (windows + 1);
    // A share that seems to be none is still a share of all that the whole may be.
    double may_be = hypot(whole.value, whole.error);
    double error = hypot(FIGURE_STANDARD_ERRORS * sqrt(variance) * may_be, share * whole.error);
    return (struct figure){round(share * whole.value), fmin(error, whole.value + whole.error)};
}

static struct figure lazy_bytes(const struct model *model, const struct model_survey *survey,
                                struct figure unused)
{
    if (!model->kernel.by_advice[MADV_FREE].calls ||
        !model->kernel.releases_by_origin[WIRE_BY_ALLOCATOR].advised_bytes)
        return figure_exact(0);
    if (survey->has_smaps)
        return figure_exact(fmin((double)survey->smaps_lazy_free_bytes, unused.value));
    if (!survey->has_census)
        return NOT_OBSERVED;
    return part_of(unused, (double)survey->census.lazy_bytes, census_free_bytes(&survey->census));
}

static void split_unused(const struct model *model, struct figure unused, struct ledger *ledger)
{
    const struct model_census *census = &ledger->survey->census;
    struct figure lazy = lazy_bytes(model, ledger->survey, unused);
    struct figure held = {unused.value - figure_or_zero(lazy), hypot(unused.error, lazy.error)};
    ledger->rows[LEDGER_LAZY_FREE] = lazy;
    ledger->held_bytes = held;
    if (!ledger->survey->has_census)
        return;

    // Where smaps gave the lazy bytes, the census may have taken them for retained.
    double all_seen = census_free_bytes(census);
    double held_seen = unused.value > 0 ? all_seen * held.value / unused.value : 0;
    double fragmented_seen = fmin((double)census->fragmented_bytes, held_seen);
    struct figure fragmented = part_of(held, fragmented_seen, held_seen);
    ledger->rows[LEDGER_FRAGMENTED] = fragmented;
    ledger->rows[LEDGER_RETAINED] = (struct figure){
        held.value - fragmented.value,
        part_of(held, held_seen - fragmented_seen, held_seen).error,
    };
}

void heap_split(const struct model *model, double rounding_share, struct ledger *ledger)
{
    const struct model_tick *tick = &ledger->survey->tick;
    double header_bytes = fmax((double)tick->live_blocks, 0) * model->backend.block_overhead_bytes;
    double live = fmax((double)tick->live_bytes, 0) + header_bytes;
    struct figure heap = ledger->heap_bytes;
    struct figure used = resident_live_bytes(model, ledger->survey, live, heap);
    if (ledger->survey->has_census && !ledger->survey->is_blind && !model->has_unseen_frees)
        ledger->untouched_bytes = (struct figure){live - used.value, used.error};

    struct figure rounding =
        resident_rounding_bytes(model, ledger, rounding_share, header_bytes, used.value);
    ledger->used_bytes = used;
    ledger->rows[LEDGER_ROUNDING] = rounding;
    ledger->rows[LEDGER_LIVE] = figure_is_bound(used) ? figure_bound(used.value - rounding.value)
                                                      : figure_difference(used, rounding);
    split_unused(model, figure_difference(heap, used), ledger);
}
