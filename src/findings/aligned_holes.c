#include "findings/aligned_holes.h"

#include "findings/advice.h"

// Every block of glibc's has this alignment anyway.
enum { USUAL_ALIGNMENT = 16 };

static double aligned_freed_bytes(const struct analysis *analysis, const struct site *site,
                                  const void *unused)
{
    (void)unused;
    const struct model_site *counted = &analysis->model->sites.items[site->index];
    return counted->max_alignment > USUAL_ALIGNMENT ? counted->freed_bytes : 0;
}

// They must be most of what was freed, and the holes must never have been needed all at once.
static bool are_to_blame(const struct analysis *analysis, const struct causes *causes, double bytes)
{
    double aligned = 0, all = 0;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        aligned += aligned_freed_bytes(analysis, &analysis->sites.items[i], NULL);
        all += analysis->sites.items[i].usage.freed_bytes;
    }
    double most_used = fmax(causes->demand.earlier_bytes, causes->demand.later_bytes);
    return model_allocator(analysis->model)->has_arenas && aligned >= fmax(all, bytes) / 2 &&
           causes->ledger->heap_bytes.value - most_used >= bytes / 2;
}

bool aligned_holes_explain(struct finding *finding, const struct analysis *analysis,
                           const struct causes *causes)
{
    const struct model *model = analysis->model;
    struct top_callers top = top_callers_by(analysis, aligned_freed_bytes, NULL);
    if (top.count == 0 || !are_to_blame(analysis, causes, finding->bytes_at_stake.value))
        return false;
    const struct site *site = top.items[0].site;
    finding_summary(finding, "%s is free in holes that aligned blocks left, and do not fit again.",
                    FIGURE(finding->bytes_at_stake));
    finding_evidence(finding,
                     "For a block aligned to %s bytes, as by posix_memalign, %s needs a hole that "
                     "is longer by that much, and small blocks take the scraps. Its heap is %s "
                     "resident, although no more than %s was ever in use.",
                     COUNT(model->sites.items[site->index].max_alignment), model->backend.name,
                     FIGURE(causes->ledger->heap_bytes),
                     BYTES(fmax(causes->demand.earlier_bytes, causes->demand.later_bytes)));
    finding_list_callers(finding, &top, "The aligned blocks that were freed:");
    bool can_be_mapped =
        site_usage_request_bytes(&site->usage) >= model_tuning(model).first_threshold_bytes;
    advise(finding, analysis, can_be_mapped ? AIL_LARGE_ALIGNED_HOLES : AIL_ALIGNED_HOLES,
           finding->bytes_at_stake);
    finding_cure(finding, CURE_ACTION, "align the blocks in the program", finding->bytes_at_stake,
                 "In %s, take the size and the alignment from malloc, and round the address up.",
                 top.items[0].caller);
    return true;
}
