// Touching one byte makes a whole transparent huge page resident.
#include "analysis/ceilings.h"
#include "findings/advice.h"
#include "findings/rules.h"

#include <sys/mman.h>

bool rule_huge_pages(const struct analysis *analysis, struct finding *finding)
{
    struct causes causes;
    if (!finding_has_cause(finding, analysis, CAUSE_HUGE_PAGES, &causes))
        return false;
    struct figure huge = ceilings_huge_page_bytes(analysis, causes.ledger);
    finding_summary(finding, "Transparent huge pages keep %s resident that was never written.",
                    FIGURE(finding->bytes_at_stake));
    finding_evidence(
        finding,
        "%s%s is in huge pages, where one touched byte brings in the whole page, and "
        "%s of RSS holds only zeros. Memory that the program cleared itself looks the same.",
        huge.error > 0 ? "At least " : "", BYTES(huge.value), FIGURE(causes.ledger->blank_bytes));
    finding_measure(finding, "huge_page_bytes", UNIT_BYTES, huge);
    finding_measure(finding, "blank_bytes", UNIT_BYTES, causes.ledger->blank_bytes);

    advise(finding, analysis, AIL_HUGE_PAGES, finding->bytes_at_stake);
    const char *setting = model_tuning(analysis->model).huge_pages_asked_by;
    if (setting) {
        finding_evidence(finding, "They are asked for by %s.", setting);
    } else if (analysis->model->process.huge_pages == WIRE_THP_ALWAYS) {
        finding_evidence(finding, "This system gives huge pages to every process.");
        finding_cure(finding, CURE_ACTION,
                     "echo madvise >/sys/kernel/mm/transparent_hugepage/enabled",
                     finding->bytes_at_stake,
                     "As root, then restart the program. Only programs that ask then get them.");
    } else {
        uint64_t calls = analysis->model->kernel.by_advice[MADV_HUGEPAGE].calls;
        finding_evidence(finding, "They were asked for by %s call%s of madvise(MADV_HUGEPAGE).",
                         COUNT(calls), PLURAL(calls));
    }
    finding_cure(finding, CURE_ACTION, "call prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)",
                 finding->bytes_at_stake,
                 "At start-up, or in a wrapper, since it survives exec. Densely used memory gets a "
                 "little slower.");
    return true;
}
