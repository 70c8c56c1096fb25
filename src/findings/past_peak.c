// The program once used the memory, has freed it, and the allocator has not given it back.
#include "findings/advice.h"
#include "findings/rules.h"

#define MOST_OF_IT 0.8

static const struct ledger *fullest_before(const struct analysis *analysis,
                                           const struct ledger *now)
{
    const struct ledger *fullest = now;
    for (const struct ledger *ledger = analysis->ledgers.items; ledger < now; ledger++)
        if (ledger->used_bytes.value > fullest->used_bytes.value)
            fullest = ledger;
    return fullest;
}

static void explain_cached_top(struct finding *finding, const struct analysis *analysis)
{
    const struct model_cached_top *top = &finding->ledger->survey->cached_top;
    struct figure stake = finding->bytes_at_stake;
    struct figure pinned =
        figure_at_most(stake, (struct figure){(double)top->pinned_bytes, stake.error});
    if (pinned.value < stake.value / 2)
        return;
    finding_summary(finding,
                    "RSS stays at a past peak: %s freed block%s in glibc's tcache pin%s the top of "
                    "the heap, above %s that the program no longer needs.",
                    COUNT(top->blocks), PLURAL(top->blocks), top->blocks == 1 ? "s" : "",
                    FIGURE(pinned));
    finding_evidence(
        finding, "glibc gives a heap back from the top down, and stops at a block that waits in a "
                 "thread's cache (tcache) or a fast bin. No live block lies above that memory.");
    finding_measure(finding, "cache_pinned_bytes", UNIT_BYTES, pinned);
    // Below the free memory that was seen, other cached blocks may pin any of the rest.
    struct figure free_pages = finding->ledger->rows[LEDGER_RETAINED];
    advise(finding, analysis, top->fast_blocks ? AIL_TINY_CACHED_TOP : AIL_CACHED_TOP,
           pinned.value < MOST_OF_IT * free_pages.value ? figure_bound(free_pages.value) : pinned);
}

static double fall_from_own_peak(const struct analysis *analysis, const struct site *site,
                                 const void *ledger)
{
    return site->usage.peak_live_bytes.value -
           site_bytes_at(analysis->model, site->index, ledger).value;
}

// A brief peak may have left no survey. Then each site's own peak is the best that is known.
static struct top_callers makers_of_the_peak(const struct analysis *analysis,
                                             const struct causes *causes)
{
    const struct ledger *now = causes->ledger, *fullest = fullest_before(analysis, now);
    if (fullest->used_bytes.value < (now->used_bytes.value + causes->demand.earlier_bytes) / 2)
        return top_callers_by(analysis, fall_from_own_peak, now);
    return top_callers_between(analysis, now, fullest);
}

bool rule_past_peak(const struct analysis *analysis, struct finding *finding)
{
    struct causes causes;
    if (!finding_has_cause(finding, analysis, CAUSE_PAST_PEAK, &causes))
        return false;
    const struct ledger *ledger = causes.ledger;
    finding_summary(finding,
                    "RSS stays at a past peak: %s keeps %s that the program no longer needs.",
                    analysis->model->backend.name, FIGURE(finding->bytes_at_stake));
    finding_evidence(finding,
                     "The heap's bytes in use peaked at %s after %s. %s later they were %s, but "
                     "RSS was still %s.",
                     BYTES(causes.demand.earlier_bytes), DURATION(causes.demand.earlier_ns),
                     DURATION(ledger->time_ns - causes.demand.earlier_ns),
                     FIGURE(ledger->used_bytes), BYTES(ledger->rss_bytes));
    explain_cached_top(finding, analysis);
    finding_evidence(finding, "The program can reuse that memory; other processes cannot.");
    finding_measure(finding, "peak_used_bytes", UNIT_BYTES,
                    (struct figure){causes.demand.earlier_bytes, ledger->used_bytes.error});
    finding_measure(finding, "peak_time_ns", UNIT_NS,
                    figure_exact((double)causes.demand.earlier_ns));
    finding_measure(finding, "used_bytes", UNIT_BYTES, ledger->used_bytes);

    struct top_callers top = makers_of_the_peak(analysis, &causes);
    finding_list_callers(finding, &top, "The peak was made by:");
    advise(finding, analysis, AIL_PAST_PEAK, finding->bytes_at_stake);
    return true;
}
