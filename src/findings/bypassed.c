// The program gets memory from an allocator by a way that the tracer does not see.
#include "findings/rules.h"

static bool has_own_malloc(const struct analysis *analysis, struct finding *finding)
{
    const struct ledger *ledger = finding->ledger = analysis->peak;
    if (!ledger)
        return false;
    const struct figure *rows = ledger->rows;
    double bytes = figure_or_zero(rows[LEDGER_PROGRAM_MAPPINGS]) +
                   figure_or_zero(rows[LEDGER_STATIC_DATA]) + rows[LEDGER_UNEXPLAINED].value;
    if (!finding_costs_memory(finding, figure_exact(bytes), (double)ledger->rss_bytes))
        return false;
    finding_summary(finding, "The program has its own malloc, so the use of up to %s was not seen.",
                    BYTES(bytes));
    finding_evidence(finding,
                     "%s defines malloc itself, which takes precedence over any preloaded library. "
                     "Only its RSS and its calls to the kernel are in the trace.",
                     analysis->model->process.executable);
    finding_cure(finding, CURE_ACTION, "link the allocator as a shared library", NOT_OBSERVED,
                 "Or build without it and choose it with MALLTRACE_BACKEND. Until then, use the "
                 "allocator's own statistics.");
    return true;
}

static bool calls_backend_directly(const struct analysis *analysis, struct finding *finding)
{
    struct causes causes;
    if (!finding_has_cause(finding, analysis, CAUSE_BYPASSED, &causes))
        return false;
    const char *own_call = model_allocator(analysis->model)->own_call;
    const char *calls = own_call ? own_call : "its own functions";
    finding_summary(
        finding, "%s of %s's heap was allocated by direct calls, such as %s, that are not traced.",
        FIGURE(finding->bytes_at_stake), analysis->model->backend.name, calls);
    finding_evidence(
        finding,
        "%s grew its heap outside any call of malloc or new. It is %s resident, and the "
        "traced blocks are %s. The ledger counts the rest as freed, but it may be in use.",
        analysis->model->backend.name, FIGURE(causes.ledger->heap_bytes),
        FIGURE(causes.ledger->used_bytes));
    finding_measure(finding, "heap_bytes", UNIT_BYTES, causes.ledger->heap_bytes);
    finding_measure(finding, "used_bytes", UNIT_BYTES, causes.ledger->used_bytes);
    finding_cure(
        finding, CURE_ACTION, "build the program to call malloc and free", NOT_OBSERVED,
        "In place of %s; it can stay on %s. Until then, use the allocator's own statistics.", calls,
        analysis->model->backend.name);
    return true;
}

bool rule_bypassed(const struct analysis *analysis, struct finding *finding)
{
    return analysis->totals.observed ? calls_backend_directly(analysis, finding)
                                     : has_own_malloc(analysis, finding);
}
