// Blocks take much more than was asked for.
#include "analysis/rounding.h"
#include "findings/advice.h"
#include "findings/rules.h"
#include "programs/program.h"

// With four classes to a doubling, sizes at random lose a tenth, and some ordinary mixes a little
// more.
#define ORDINARY_SHARE 0.15

// A block in one of glibc's heaps is never this much larger than was asked for. A mapped one is.
enum { MAPPED_ROUNDING_BYTES = 256 };

static double kept_mapping_bytes(const struct analysis *analysis, const struct site *site,
                                 const void *ledger)
{
    double request = site_usage_request_bytes(&site->usage);
    bool is_kept = model_allocator(analysis->model)->has_arenas &&
                   request < model_tuning(analysis->model).first_threshold_bytes &&
                   site_usage_block_bytes(&site->usage) - request > MAPPED_ROUNDING_BYTES;
    return is_kept ? rounding_wasted_bytes(analysis, site, ledger) : 0;
}

static bool explain_kept_mappings(struct finding *finding, const struct analysis *analysis)
{
    struct figure stake = finding->bytes_at_stake, bytes = {0, stake.error};
    for (size_t i = 0; i < analysis->sites.count; i++)
        bytes.value += kept_mapping_bytes(analysis, &analysis->sites.items[i], finding->ledger);
    struct top_callers top = top_callers_by(analysis, kept_mapping_bytes, finding->ledger);
    if (top.count == 0 || bytes.value < stake.value / 2)
        return false;
    // The sites' sum has the error of its samples, and says only whether they account for it all.
    bytes = bytes.value > stake.value * 0.8 ? stake : bytes;
    finding_summary(
        finding,
        "Small blocks each keep a mapping of their own, which wastes %s in partly used pages.",
        FIGURE(bytes));
    finding_evidence(finding,
                     "%s maps a large block by itself, and when realloc shrinks it, it stays in "
                     "its mapping. At the worst site a request for %s bytes takes %s.",
                     analysis->model->backend.name,
                     COUNT(site_usage_request_bytes(&top.items[0].site->usage)),
                     COUNT(rounding_taken_bytes(analysis, top.items[0].site)));
    finding_list_callers(finding, &top, "Lost in such pages:");
    advise(finding, analysis, AIL_KEPT_MAPPINGS, bytes);
    return true;
}

static bool has_setting(const struct finding *finding)
{
    for (unsigned i = 0; i < finding->cures->len; i++)
        if (g_array_index(finding->cures, struct cure, i).kind == CURE_ENVIRONMENT)
            return true;
    return false;
}

static void advise_allocator(struct finding *finding, const struct analysis *analysis,
                             const struct ledger *ledger)
{
    const struct allocator *best = NULL;
    struct figure most = figure_exact(0);
    for (const struct allocator *const *each = known_allocators; *each; each++) {
        struct figure saved = (*each)->block_bytes && *each != model_allocator(analysis->model)
                                  ? rounding_saved_by(*each, analysis, ledger)
                                  : NOT_OBSERVED;
        if (saved.value > most.value) {
            best = *each;
            most = saved;
        }
    }
    if (best && most.value >= finding->bytes_at_stake.value / 2)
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
    finding_summary(finding, "%s adds %s to the %s that was asked for, by rounding blocks up%s.",
                    analysis->model->backend.name, FIGURE(finding->bytes_at_stake),
                    FIGURE(ledger->rows[LEDGER_LIVE]),
                    analysis->model->backend.block_overhead_bytes ? " and giving each a header"
                                                                  : "");
    finding_measure(finding, "requested_bytes", UNIT_BYTES, ledger->rows[LEDGER_LIVE]);
    bool keeps_mappings = explain_kept_mappings(finding, analysis);
    advise_allocator(finding, analysis, ledger);
    bool is_server = program_by_file(analysis->model->process.executable)->is_server;
    if (finding->share < ORDINARY_SHARE || (is_server && !has_setting(finding)))
        finding->severity = FINDING_NOTE;
    if (keeps_mappings) {
        finding_cure(finding, CURE_ACTION, "copy the blocks instead of shrinking them",
                     finding->bytes_at_stake, "Or start them smaller than %s.",
                     BYTES(model_tuning(analysis->model).first_threshold_bytes));
        return true;
    }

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
