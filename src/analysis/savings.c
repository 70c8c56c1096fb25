#include "analysis/savings.h"

#include "analysis/reach.h"
#include "analysis/rounding.h"

// A saving is promised to within this share of RSS, so nothing smaller decides what kind it is.
#define TOLERANCE 0.10
// Two runs of one program differ by about this share of RSS, which a bound has to allow for.
#define RUN_TO_RUN 0.03
// What a bound is taken to bring, where it has to be set beside estimates.
#define BOUND_COMES_TRUE 0.75

struct pricing {
    const struct analysis *analysis;
    const struct causes *moments;
    const struct treatment *treatment;
    double rounding_now, rounding_before; // what a switch gains by it, for each byte in use
};

static bool gives_back_free_memory(const struct treatment *treatment)
{
    return treatment->switches_to || treatment->reach >= REACH_FREE_PAGES;
}

// A bound stays one, whatever is added to it.
static struct figure plus(struct figure a, struct figure b)
{
    return figure_is_bound(a) || figure_is_bound(b) ? figure_bound(a.value + b.value)
                                                    : figure_sum(a, b);
}

// A stake rises and falls with its cause.
static struct figure stake_at(const struct pricing *pricing, const struct stake *stake,
                              size_t index)
{
    size_t own = (size_t)(stake->ledger - pricing->analysis->ledgers.items);
    if (index == own)
        return stake->bytes;
    if (stake->cause == CAUSES || own >= pricing->analysis->working_ledgers)
        return NOT_OBSERVED;
    return figure_scaled(stake->bytes, fmax(pricing->moments[index].bytes[stake->cause].value, 0) /
                                           pricing->moments[own].bytes[stake->cause].value);
}

static double rounding_gain(const struct analysis *analysis, const struct ledger *ledger,
                            const struct allocator *other)
{
    double used = figure_or_zero(ledger->used_bytes);
    return other && other->block_bytes && used > 0
               ? figure_or_zero(rounding_saved_by(other, analysis, ledger)) / used
               : 0;
}

static struct figure reached_at(const struct pricing *pricing, size_t index)
{
    const struct causes *moment = &pricing->moments[index];
    if (!pricing->treatment->switches_to)
        return reach_bytes(pricing->analysis, moment, pricing->treatment->reach);
    struct figure pages = reach_bytes(pricing->analysis, moment, REACH_FREE_PAGES);
    struct figure stranded = moment->bytes[CAUSE_ARENAS];
    bool is_now = moment->ledger == pricing->analysis->end;
    double gain = (is_now ? pricing->rounding_now : pricing->rounding_before) *
                  figure_or_zero(moment->ledger->used_bytes);
    return plus(stranded.value > pages.value ? stranded : pages, figure_exact(gain));
}

// Most stakes lie within what the cure reaches anyway. These two causes lie beside it.
static struct figure saved_at(const struct pricing *pricing, size_t index)
{
    const struct treatment *treatment = pricing->treatment;
    struct figure staked = figure_exact(0), beside = figure_exact(0);
    for (unsigned i = 0; i < treatment->stakes->len; i++) {
        const struct stake *stake = &g_array_index(treatment->stakes, struct stake, i);
        struct figure bytes = stake_at(pricing, stake, index);
        staked = plus(staked, bytes);
        if (stake->cause == CAUSE_FRAGMENTATION || stake->cause == CAUSE_LAZY_FREE)
            beside = plus(beside, bytes);
    }
    return gives_back_free_memory(treatment) ? plus(reached_at(pricing, index), beside) : staked;
}

// No cure for free memory takes the peak below the most that was in use, which is known exactly
// where a survey may have missed it. If that could not have been resident, it was never touched.
static double lowest_peak_bytes(const struct pricing *pricing)
{
    const struct analysis *analysis = pricing->analysis;
    const struct ledger *peak = analysis->peak;
    double live = figure_or_zero(analysis->totals.peak_live_bytes) -
                  fmax(figure_or_zero(peak->untouched_bytes), 0);
    double bytes = (double)peak->rss_bytes - figure_or_zero(peak->heap_bytes) + live;
    bool was_resident = bytes <= (1 + TOLERANCE) * (double)analysis->timeline.peak_rss_bytes;
    return was_resident && gives_back_free_memory(pricing->treatment)
               ? bytes - pricing->rounding_before * live
               : 0;
}

// Where the bytes in use rise and fall, or lie in blocks too large for a thread's cache, a peak
// also depends on what an allocator reuses, and on how soon it gives back. Only a mapping of its
// own always goes back at once.
static bool peak_depends_on_timing(const struct pricing *pricing)
{
    double fall = 0;
    for (size_t i = 0; i < pricing->analysis->working_ledgers; i++) {
        const struct causes *moment = &pricing->moments[i];
        fall = fmax(fall, moment->demand.earlier_bytes - moment->ledger->used_bytes.value);
    }
    return gives_back_free_memory(pricing->treatment) &&
           pricing->treatment->reach != REACH_LARGE_BLOCKS &&
           (fall > TOLERANCE * (double)pricing->analysis->timeline.peak_rss_bytes ||
            reach_large_blocks_fill_arenas(pricing->analysis));
}

// The peak moves to whichever moment is highest once the cure is applied.
static struct figure saved_at_peak(const struct pricing *pricing)
{
    const struct analysis *analysis = pricing->analysis;
    struct figure at_top = saved_at(pricing, (size_t)(analysis->peak - analysis->ledgers.items));
    double before = 0, after = lowest_peak_bytes(pricing);
    bool is_bound = figure_is_bound(at_top) || peak_depends_on_timing(pricing);
    for (size_t i = 0; i < analysis->working_ledgers; i++) {
        double rss = (double)analysis->ledgers.items[i].rss_bytes;
        struct figure saved = saved_at(pricing, i);
        before = fmax(before, rss);
        after = fmax(after, rss - saved.value);
        is_bound |= !figure_is_observed(saved);
    }
    double peak = fmax(before, (double)analysis->timeline.peak_rss_bytes);
    if (!figure_is_observed(at_top) || before < (1 - TOLERANCE) * peak)
        return NOT_OBSERVED;
    return is_bound ? figure_bound(fmax(peak - after, 1))
                    : (struct figure){before - after, at_top.error};
}

// A bound has lost the error of the free memory that it came from, so that is added again.
static struct figure promise(const struct pricing *pricing, struct figure saved,
                             const struct ledger *ledger)
{
    if (!figure_is_observed(saved))
        return NOT_OBSERVED;
    double rss = (double)ledger->rss_bytes, bytes = round(CLAMP(saved.value, 0, rss));
    double error = figure_is_bound(saved) ? ledger->held_bytes.error : saved.error;
    if (figure_is_bound(saved) || pricing->treatment->is_open_ended)
        return figure_bound(round(fmin(bytes + error + RUN_TO_RUN * rss, rss)));
    return (struct figure){bytes, hypot(error, RUN_TO_RUN * rss)};
}

static double likely_bytes(struct figure saved)
{
    return figure_or_zero(saved) * (figure_is_bound(saved) ? BOUND_COMES_TRUE : 1);
}

struct savings savings_of(const struct analysis *analysis, const struct treatment *treatment)
{
    struct pricing pricing = {analysis, analysis->causes, treatment,
                              rounding_gain(analysis, analysis->end, treatment->switches_to),
                              rounding_gain(analysis, analysis->peak, treatment->switches_to)};
    const struct ledger *first = g_array_index(treatment->stakes, struct stake, 0).ledger;
    size_t count = analysis->working_ledgers, index = (size_t)(first - analysis->ledgers.items);
    struct figure now = saved_at(&pricing, count - 1);
    struct figure at_peak = treatment->is_temporary ? NOT_OBSERVED : saved_at_peak(&pricing);
    struct figure then = index < count ? saved_at(&pricing, index) : NOT_OBSERVED;
    return (struct savings){
        .now = promise(&pricing, now, analysis->end),
        .at_peak = promise(&pricing, at_peak, analysis->peak),
        .then = promise(&pricing, then, first),
        .likely_bytes = fmax(likely_bytes(now), likely_bytes(at_peak)),
        .likely_then_bytes = figure_is_observed(then) ? likely_bytes(then) : NAN,
    };
}
