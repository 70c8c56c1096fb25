// Free bytes share their pages with blocks that live on, so no allocator can give them back.
#include "findings/advice.h"
#include "findings/aligned_holes.h"
#include "findings/rules.h"

static double pinned_bytes(const struct analysis *analysis, const struct site *site,
                           const void *context)
{
    (void)analysis;
    const struct model_survey *survey = context;
    const struct model_share *shares = survey->pinning_sites.items;
    for (size_t i = 0; i < survey->pinning_sites.count; i++)
        if (shares[i].site == site->index)
            return shares[i].bytes;
    return 0;
}

static double small_live_bytes(const struct analysis *analysis, const struct site *site,
                               const void *ledger)
{
    bool small = site_usage_block_bytes(&site->usage) <= 4 * WIRE_CENSUS_PAGE_BYTES;
    return small ? site_bytes_at(analysis->model, site->index, ledger).value : 0;
}

// Few samples fall in the census's windows, so a small heap may have none that pins a page.
static struct top_callers name_survivors(struct finding *finding, const struct analysis *analysis,
                                         const struct ledger *ledger)
{
    struct top_callers top = top_callers_by(analysis, pinned_bytes, ledger->survey);
    finding_list_callers(finding, &top, "The free bytes that each site's survivors pin:");
    if (top.count == 0) {
        top = top_callers_by(analysis, small_live_bytes, ledger);
        finding_list_callers(finding, &top, "The small blocks that survive:");
    }
    return top;
}

// An allocator with size classes never mixes sizes in a page, which cures it if the survivors
// differ in size from what was freed.
static bool sizes_are_mixed(const struct analysis *analysis, const struct ledger *ledger,
                            const struct top_caller *survivor)
{
    unsigned size_class = wire_size_class((uint64_t)site_usage_block_bytes(&survivor->site->usage));
    double alike = 0;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct site *site = &analysis->sites.items[i];
        if (wire_size_class((uint64_t)site_usage_block_bytes(&site->usage)) == size_class)
            alike += site->usage.peak_live_bytes.value -
                     site_bytes_at(analysis->model, site->index, ledger).value;
    }
    return alike < ledger->rows[LEDGER_FRAGMENTED].value / 3;
}

bool rule_fragmentation(const struct analysis *analysis, struct finding *finding)
{
    struct causes causes;
    if (!finding_has_cause(finding, analysis, CAUSE_FRAGMENTATION, &causes))
        return false;
    const struct ledger *ledger = causes.ledger;
    if (aligned_holes_explain(finding, analysis, &causes))
        return true;
    finding_summary(
        finding,
        "%s is free but cannot be given back, since it shares its pages with blocks that live on.",
        FIGURE(finding->bytes_at_stake));
    g_autofree char *fall =
        g_strdup_printf(", down from %s at %s", BYTES(causes.demand.earlier_bytes),
                        DURATION(causes.demand.earlier_ns));
    finding_evidence(finding, "In use: %s%s. Free in partly used pages: %s.",
                     FIGURE(ledger->used_bytes), model_knows_past(analysis->model) ? fall : "",
                     figure_with_error(ledger->rows[LEDGER_FRAGMENTED]).text);
    finding_measure(finding, "fragmented_bytes", UNIT_BYTES, ledger->rows[LEDGER_FRAGMENTED]);
    finding_measure(finding, "used_bytes", UNIT_BYTES, ledger->used_bytes);

    struct top_callers top = name_survivors(finding, analysis, ledger);
    if (top.count > 0 && sizes_are_mixed(analysis, ledger, &top.items[0]))
        advise(finding, analysis, AIL_MIXED_SIZES, finding->bytes_at_stake);
    finding_cure(
        finding, CURE_ACTION, "keep the survivors together", finding->bytes_at_stake,
        "Allocate the long-lived blocks%s%s from a pool of their own, or copy them to new "
        "blocks after a mass free. No setting of %s can free a page that holds a live block.",
        top.count ? " of " : "", top.count ? top.items[0].caller : "",
        analysis->model->backend.name);
    return true;
}
