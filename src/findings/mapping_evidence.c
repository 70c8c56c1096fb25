#include "findings/mapping_evidence.h"

#include "analysis/mapping_callers.h"

void finding_list_mappings(struct finding *finding, const struct model *model,
                           const GArray *mappings, enum wire_owner owner, const char *introduction)
{
    enum { MOST_ROWS = 3, SMALLEST_PART = 10 };
    g_autoptr(GArray) callers = mapping_callers(model, mappings);
    double largest = 0;
    for (unsigned i = 0, rows = 0; i < callers->len && rows < MOST_ROWS; i++) {
        const struct mapping_caller *caller = &g_array_index(callers, struct mapping_caller, i);
        double bytes = caller->sum.resident_bytes.value;
        if (wire_mapping_owner(caller->sum.kind) != owner || bytes <= largest / SMALLEST_PART)
            continue;
        if (rows++ == 0)
            finding_evidence(finding, "%s", introduction);
        largest = fmax(largest, bytes);
        finding_evidence(finding, " %9s  %s", FIGURE(caller->sum.resident_bytes), caller->label);
    }
}

bool finding_blame_unjoined_threads(struct finding *finding, const struct model *model,
                                    const struct ledger *ledger, double stacks, struct figure bytes)
{
    double unjoined = mappings_unjoined_threads(model, ledger);
    if (unjoined == 0 || unjoined < stacks / 2)
        return false;
    finding_evidence(finding,
                     "At least %s thread%s finished and %s never joined, and each keeps its stack. "
                     "%s still ran.",
                     COUNT(unjoined), PLURAL(unjoined), unjoined == 1 ? "was" : "were",
                     COUNT(ledger->survey->tick.threads));
    finding_measure(finding, "unjoined_threads", UNIT_COUNT, figure_exact(unjoined));
    finding_cure(finding, CURE_ACTION, "join or detach the threads", bytes,
                 "Call pthread_join or pthread_detach for each. A stack also takes two of the "
                 "mappings that vm.max_map_count allows, and pthread_create fails once those are "
                 "used up.");
    return true;
}
