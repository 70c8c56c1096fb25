// Bytes in use rise and do not level off: a leak, or a cache or queue without a bound.
#include "analysis/growth.h"
#include "findings/rules.h"

// Any program grows while it starts, and a batch job until it is done. One that then frees all it
// took has to have grown for longer.
static bool lasted(const struct analysis *analysis, const struct growth *growth)
{
    bool freed_at_exit =
        analysis->timeline.teardown_ns != UINT64_MAX &&
        analysis->totals.live_bytes.value < (growth->from_bytes + growth->to_bytes) / 2;
    return (double)(growth->to_ns - growth->from_ns) >= (freed_at_exit ? 5e9 : 0.75e9);
}

static const struct ledger *ledger_at(const struct analysis *analysis, uint64_t time_ns)
{
    const struct ledger *ledger = analysis->ledgers.items;
    while (ledger < analysis->end && ledger[1].time_ns <= time_ns)
        ledger++;
    return ledger;
}

bool rule_live_growth(const struct analysis *analysis, struct finding *finding)
{
    struct growth growth;
    if (!model_has_live_bytes(analysis->model) || analysis->working_ledgers == 0 ||
        !growth_find(&analysis->timeline, &growth) || !lasted(analysis, &growth))
        return false;
    const struct ledger *before = ledger_at(analysis, growth.from_ns), *after = analysis->end;
    double rise = growth.to_bytes - growth.from_bytes, ns = (double)(growth.to_ns - growth.from_ns);
    struct figure untouched = figure_difference(after->untouched_bytes, before->untouched_bytes);
    struct figure resident = {rise - fmax(figure_or_zero(untouched), 0), untouched.error};
    finding->ledger = after;
    if (!finding_costs_memory(finding, resident, (double)after->rss_bytes))
        return false;

    finding_summary(finding, "Bytes in use grew by %s in %s and have not levelled off.",
                    BYTES(rise), DURATION(ns));
    finding_evidence(
        finding,
        "They rose steadily from %s to %s, which is %s a minute. That is a leak, a queue "
        "without a bound, or a cache that is not yet full.",
        BYTES(growth.from_bytes), BYTES(growth.to_bytes), BYTES(rise / ns * 60e9));
    finding_measure(finding, "growth_bytes", UNIT_BYTES, figure_exact(rise));
    finding_measure(finding, "growth_ns", UNIT_NS, figure_exact(ns));
    struct top_callers top = top_callers_between(analysis, before, after);
    finding_list_callers(finding, &top, "The growth is in:");
    finding_cure(finding, CURE_ACTION, "free or bound what grows", resident,
                 "%s%s%sIf it is a cache, check its limit, and look again once that is reached. No "
                 "allocator or setting can give back memory that is in use.",
                 top.count ? "Start at " : "", top.count ? top.items[0].caller : "",
                 top.count ? ". " : "");
    return true;
}
