// The program gets memory from an allocator by a way that the tracer does not see.
#include "analysis/callers.h"
#include "findings/advice.h"
#include "findings/rules.h"

static void advise_on_built_in(struct finding *finding, const struct analysis *analysis,
                               const struct built_in *built_in)
{
    const struct cure_row *rows = built_in->program ? built_in->program->built_in_cures : NULL;
    for (const struct cure_row *row = rows; row && row->note; row++)
        advise_row(finding, analysis, row, NOT_OBSERVED);
    if (rows)
        return;
    if (built_in->marks)
        finding_cure(finding, CURE_ACTION, "read the allocator's own statistics", NOT_OBSERVED,
                     "%s's %s says how much is in use.", built_in->marks->name,
                     built_in->marks->statistics);
    finding_cure(
        finding, CURE_ACTION, "link the allocator as a shared library", NOT_OBSERVED,
        "Or build without it and choose it with MALLTRACE_BACKEND. A trace then sees every block.");
}

static void describe_built_in(struct finding *finding, const struct analysis *analysis,
                              const struct built_in_use *use)
{
    const struct built_in *built_in = &use->largest;
    g_autofree char *file = g_path_get_basename(built_in->module);
    bool is_bound = figure_is_bound(finding->bytes_at_stake);
    finding_summary(
        finding,
        "%s%s is in %s, which is built into %s, so how much of that is in use was not seen.",
        is_bound ? "Up to " : "",
        is_bound ? BYTES(finding->bytes_at_stake.value) : FIGURE(finding->bytes_at_stake),
        built_in->marks->name, file);
    finding_evidence(
        finding, "The %s in %s maps its own memory, and no preloaded library sees or replaces it.",
        built_in->marks->name, built_in->module);
    if (!built_in->is_certain)
        finding_evidence(finding, "That file is stripped, so whatever else it maps counts too.");
    advise_on_built_in(finding, analysis, built_in);
}

static void describe_plugin(struct finding *finding, const struct analysis *analysis,
                            const struct built_in_use *use)
{
    const struct built_in *built_in = &use->largest;
    g_autofree char *file = g_path_get_basename(built_in->module ? built_in->module : "a library");
    finding_summary(finding,
                    "%s is in a heap of %s's that %s reaches past the tracer, so how much of that "
                    "is in use was not seen.",
                    FIGURE(finding->bytes_at_stake), built_in->marks->name, file);
    finding_evidence(finding,
                     "A library that is opened with dlmopen has a libc of its own, and one that is "
                     "opened with RTLD_DEEPBIND calls libc's malloc in place of a preloaded one.");
    if (built_in->module)
        finding_evidence(finding, "Most of that heap was taken under %s.",
                         callers_attribute_kernel_call(analysis->model, use->site).caller);
    finding_cure(finding, CURE_ACTION, "open the library with a plain dlopen", NOT_OBSERVED,
                 "It then shares the program's allocator, and a trace sees every block. With "
                 "RTLD_DEEPBIND, running on glibc's malloc is enough for that.");
}

static bool has_built_in(const struct analysis *analysis, struct finding *finding)
{
    struct causes causes;
    if (!finding_has_cause(finding, analysis, CAUSE_BUILT_IN, &causes))
        return false;
    struct built_in_use use = built_in_at(analysis->built_in, causes.ledger);
    (use.largest.is_libc ? describe_plugin : describe_built_in)(finding, analysis, &use);
    if (figure_is_observed(causes.ledger->heap_bytes))
        finding_evidence(finding, "The heap that was traced, %s's, is %s.",
                         analysis->model->backend.name, FIGURE(causes.ledger->heap_bytes));
    finding_measure(finding, "heap_bytes", UNIT_BYTES, causes.ledger->heap_bytes);
    return true;
}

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
    struct built_in built_in = built_in_at(analysis->built_in, ledger).largest;
    finding_summary(finding,
                    "The program has its own malloc%s%s, so the use of up to %s was not seen.",
                    built_in.marks ? ", which is " : "", built_in.marks ? built_in.marks->name : "",
                    BYTES(bytes));
    finding_evidence(finding,
                     "%s defines malloc itself, which takes precedence over any preloaded library. "
                     "Only its RSS and its calls to the kernel are in the trace.",
                     analysis->model->process.executable);
    advise_on_built_in(finding, analysis, &built_in);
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

// From outside, its heap cannot be told from the program's other mappings.
static bool has_unread_built_in(const struct analysis *analysis, struct finding *finding)
{
    const struct model *model = analysis->model;
    const struct ledger *ledger = finding->ledger = analysis->end;
    double bytes = ledger->rows[LEDGER_UNEXPLAINED].value;
    if (!model_is_walked(model) || !model->backend.beside ||
        !finding_costs_memory(finding, figure_bound(bytes), (double)ledger->rss_bytes))
        return false;
    finding_summary(finding,
                    "Up to %s is in %s, which is built into the program, so how much of that is in "
                    "use was not seen.",
                    BYTES(bytes), model->backend.beside);
    finding_evidence(finding, "The heap that was read, %s's, is %s.", model->backend.name,
                     FIGURE(ledger->heap_bytes));
    advise_on_built_in(finding, analysis,
                       &(struct built_in){.program = program_by_file(model->process.executable)});
    return true;
}

bool rule_bypassed(const struct analysis *analysis, struct finding *finding)
{
    if (!model_is_traced(analysis->model))
        return has_unread_built_in(analysis, finding);
    if (!analysis->totals.observed)
        return has_own_malloc(analysis, finding);
    return calls_backend_directly(analysis, finding) || has_built_in(analysis, finding);
}
