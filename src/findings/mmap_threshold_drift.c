// One freed block raised glibc's thresholds, and memory that they would have returned now stays.
#include "analysis/callers.h"
#include "analysis/thresholds.h"
#include "findings/advice.h"
#include "findings/rules.h"

bool rule_mmap_threshold_drift(const struct analysis *analysis, struct finding *finding)
{
    struct causes causes;
    if (!finding_has_cause(finding, analysis, CAUSE_DRIFT, &causes))
        return false;
    const struct model_drift *drift = &analysis->model->drift;
    struct thresholds thresholds = thresholds_at(analysis->model, causes.ledger->time_ns);
    finding_summary(
        finding,
        "Freeing one %s block raised glibc's thresholds, which keeps %s%s from being given back.",
        BYTES(thresholds.raised_to_bytes),
        figure_is_bound(finding->bytes_at_stake) ? "up to " : "~",
        BYTES(finding->bytes_at_stake.value));
    bool is_traced = model_is_traced(analysis->model);
    g_autofree char *when = g_strdup_printf(
        "The block%s%s was freed %s into the run. ", thresholds.site ? " allocated by " : "",
        thresholds.site ? callers_attribute(analysis->model->symbols, thresholds.site).caller : "",
        DURATION(thresholds.raised_ns));
    finding_evidence(
        finding,
        "%sSince then blocks up to that size come from the heap instead of "
        "mappings of their own, and each arena may keep %s free at its top instead of %s.",
        is_traced && (model_knows_past(analysis->model) || thresholds.raised_ns) ? when : "",
        BYTES(thresholds.trim_bytes), BYTES(model_tuning(analysis->model).first_threshold_bytes));
    struct figure tops = causes.ledger->arena_top_bytes;
    if ((double)drift->heap_peak_bytes >= finding->bytes_at_stake.value / 2)
        finding_evidence(finding, "%s large block%s came from the heap, up to %s at a time.",
                         COUNT(drift->heap_blocks), PLURAL(drift->heap_blocks),
                         BYTES(drift->heap_peak_bytes));
    finding_measure(finding, "mmap_threshold_bytes", UNIT_BYTES,
                    figure_exact(thresholds.raised_to_bytes));
    finding_measure(finding, "arena_top_bytes", UNIT_BYTES, tops);
    finding_measure(finding, "heap_blocks", UNIT_COUNT,
                    is_traced ? figure_exact((double)drift->heap_blocks) : NOT_OBSERVED);

    advise(finding, analysis, AIL_MOVED_THRESHOLD, finding->bytes_at_stake);
    return true;
}
