// Blocks take much more than was asked for.
#include "analysis/rounding.h"
#include "findings/advice.h"
#include "findings/rules.h"

// With four classes to a doubling, sizes at random lose a tenth, and some ordinary mixes a little
// more.
#define ORDINARY_SHARE 0.15

static void advise_allocator(struct finding *finding, const struct analysis *analysis,
                             const struct ledger *ledger)
{
    const struct allocator *best = NULL;
    struct figure most = figure_exact(0);
    for (const struct allocator *const *each = known_allocators; *each; each++) {
        struct figure saved =
            (*each)->block_bytes ? rounding_saved_by(*each, analysis, ledger) : NOT_OBSERVED;
        if (saved.value > most.value) {
            best = *each;
            most = saved;
        }
    }
    if (best && best != model_allocator(analysis->model) &&
        most.value >= finding->bytes_at_stake.value / 2)
        advise_row(finding, analysis, &best->rounds_better, most);
}

static void advise_size(struct finding *finding, const struct top_caller *entry)
{
    const struct site_usage *usage = &entry->site->usage;
    double usable = site_usage_block_bytes(usage);
    struct figure bytes = figure_at_most(
        (struct figure){entry->bytes, finding->bytes_at_stake.error}, finding->bytes_at_stake);
    if (usable <= 128)
        finding_cure(finding, CURE_ACTION, "allocate small objects in arrays", bytes,
                     "%s allocates them one by one.", entry->caller);
    else if (usage->min_requested_bytes == usage->max_requested_bytes)
        finding_cure(
            finding, CURE_ACTION, "ask for a size that fits a class", bytes,
            "In %s, use all %s bytes of each block, or shrink the request to the class below.",
            entry->caller, COUNT(usable));
    else
        finding_cure(finding, CURE_ACTION, "ask for a size that fits a class", bytes,
                     "In %s, size each block by malloc_usable_size().", entry->caller);
}

bool rule_size_class_rounding(const struct analysis *analysis, struct finding *finding)
{
    struct causes causes;
    if (!finding_has_cause(finding, analysis, CAUSE_ROUNDING, &causes))
        return false;
    const struct ledger *ledger = causes.ledger;
    if (finding->share < ORDINARY_SHARE)
        finding->severity = FINDING_NOTE;
    finding_summary(finding, "%s adds %s to the %s that was asked for, by rounding blocks up%s.",
                    analysis->model->backend.name, FIGURE(finding->bytes_at_stake),
                    FIGURE(ledger->rows[LEDGER_LIVE]),
                    analysis->model->backend.block_overhead_bytes ? " and giving each a header"
                                                                  : "");
    finding_measure(finding, "requested_bytes", UNIT_BYTES, ledger->rows[LEDGER_LIVE]);
    advise_allocator(finding, analysis, ledger);

    struct top_callers top = top_callers_by(analysis, rounding_wasted_bytes, ledger);
    if (top.count == 0) {
        finding_evidence(finding, "That is %s of what is in use.",
                         PERCENT(finding->bytes_at_stake.value, ledger->used_bytes.value));
        finding_cure(finding, CURE_ACTION, "ask for sizes that fit a class",
                     finding->bytes_at_stake,
                     "The table of size classes shows where requested and usable bytes differ.");
        return true;
    }
    const struct site *worst = top.items[0].site;
    finding_evidence(finding, "At the worst site a request for %s bytes takes %s.",
                     COUNT(site_usage_request_bytes(&worst->usage)),
                     COUNT(rounding_taken_bytes(analysis, worst)));
    finding_list_callers(finding, &top, "Lost to rounding:");
    advise_size(finding, &top.items[0]);
    return true;
}
