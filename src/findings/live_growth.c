// Bytes in use rise and do not level off: a leak, or a cache or queue without a bound.
#include "analysis/replacement.h"
#include "findings/growth_story.h"
#include "findings/holding.h"
#include "findings/rules.h"

struct suspicion {
    const struct ledger *since;
    double scale;              // the whole rise over the part of it that came since then
    const double *young_bytes; // by site, or NULL
};

static double gained_bytes(const struct analysis *analysis, const struct site *site,
                           const struct suspicion *suspicion)
{
    struct figure now = suspicion->young_bytes ? site->usage.live_bytes : site->usage.bytes_at_end;
    struct figure then = site_bytes_at(analysis->model, site->index, suspicion->since);
    return suspicion->scale * (figure_or_zero(now) - figure_or_zero(then));
}

// A site has grown by no more than it has alive from since the rise began. That alone would accuse
// a cache that replaces its blocks, perhaps by another way than it was filled, so it is also held
// to what it has gained, and to what its caller has.
static double grown_bytes(const struct analysis *analysis, const struct site *site,
                          const void *context)
{
    const struct suspicion *suspicion = context;
    double most = suspicion->young_bytes ? suspicion->young_bytes[site->index]
                                         : figure_or_zero(site->usage.bytes_at_end);
    double bytes = fmin(most, gained_bytes(analysis, site, suspicion));
    double gains = 0, net = 0;
    for (size_t i = 0; bytes > 0 && i < analysis->sites.count; i++) {
        const struct site *other = &analysis->sites.items[i];
        double gained =
            other->caller == site->caller ? gained_bytes(analysis, other, suspicion) : 0;
        gains += fmax(gained, 0);
        net += gained;
    }
    return net > 0 ? bytes * net / gains : 0;
}

// Gains count from within the rise. The survey before it may be much older, and older than a cache.
static struct top_callers find_callers(const struct analysis *analysis, const struct growth *growth)
{
    const struct model *model = analysis->model;
    double rise_since = growth->to_bytes - (double)growth->within->survey->tick.live_bytes;
    struct suspicion suspicion = {
        .since = growth->within,
        .scale = rise_since > 0 ? fmax((growth->to_bytes - growth->from_bytes) / rise_since, 1) : 1,
    };
    // The live samples know their age, but only those of the trace's end are there.
    if (analysis->window.to_ns < model->duration_ns || analysis->timeline.teardown_ns != UINT64_MAX)
        return top_callers_by(analysis, grown_bytes, &suspicion);
    g_autofree double *young_bytes = replacement_net_bytes_by_site(
        model, growth->from_ns, growth->to_bytes - growth->from_bytes);
    if (!young_bytes)
        young_bytes = holders_bytes_by_site(model, growth->from_ns);
    suspicion.young_bytes = young_bytes;
    return top_callers_by(analysis, grown_bytes, &suspicion);
}

bool rule_live_growth(const struct analysis *analysis, struct finding *finding)
{
    const struct growth *growth = &analysis->growth[GROWTH_HEAP];
    if (!growth_is_a_finding(analysis, growth))
        return false;
    double rise = growth->to_bytes - growth->from_bytes;
    finding_summary(finding, "Allocated bytes grew by %s in %s and have not levelled off.",
                    BYTES(rise), DURATION(growth->to_ns - growth->from_ns));
    finding_evidence(finding,
                     "They rose steadily from %s to %s, which is %s. That is a leak, a queue "
                     "without a bound, or a cache that is not yet full.",
                     BYTES(growth->from_bytes - growth->step_bytes), BYTES(growth->to_bytes),
                     growth_pace_in_words(rise, growth).text);
    growth_record(finding, analysis, growth);
    struct top_callers top = find_callers(analysis, growth);
    finding_list_callers(finding, &top, "The growth is in:");
    if (top.count > 1 && model_is_attached(analysis->model))
        finding_evidence(finding, "One that has only replaced blocks from before the attach may be "
                                  "among them, if its blocks are of the size that grows.");
    if (top.count && analysis->holders.threads->len &&
        analysis->timeline.teardown_ns == UINT64_MAX) {
        struct holding holding =
            holding_like(analysis->model, top.items[0].site->index, growth->from_ns);
        finding_blame_holding(finding, analysis->model, &holding);
    }
    if (finding->holding.subsystem)
        return true;
    finding_cure(finding, CURE_ACTION, "free or bound what grows", growth->resident_bytes,
                 "%s%s%sIf it is a cache, check its limit, and look again once that is reached. No "
                 "allocator or setting can give back memory that is in use.",
                 top.count ? "Start at " : "", top.count ? top.items[0].caller : "",
                 top.count ? ". " : "");
    return true;
}
