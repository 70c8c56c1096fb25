// Most of RSS is outside every allocator that is known: mappings, stacks, static data and files.
#include "analysis/ceilings.h"
#include "analysis/mapping_callers.h"
#include "findings/mapping_evidence.h"
#include "findings/rules.h"
#include "programs/program.h"

// Where no site is known to be the pool, it gets the benefit of the doubt.
static bool is_mostly_the_pool(const struct model *model, const GArray *mappings)
{
    g_autoptr(GArray) callers = mapping_callers(model, mappings);
    bool is_largest = true;
    for (unsigned i = 0; i < callers->len; i++) {
        const struct mapping_caller *caller = &g_array_index(callers, struct mapping_caller, i);
        if (caller->is_pool)
            return is_largest;
        is_largest &= wire_mapping_owner(caller->sum.kind) != WIRE_OWNER_PROGRAM;
    }
    return true;
}

static void describe_mappings(struct finding *finding, const struct analysis *analysis,
                              struct figure bytes)
{
    const struct model *model = analysis->model;
    g_autoptr(GArray) mappings = mappings_at(finding->ledger);
    for (unsigned i = mappings->len; i-- > 0;)
        if (analysis->built_in[g_array_index(mappings, struct mapping, i).site].marks)
            g_array_remove_index(mappings, i);
    const struct program_pool *pool = &program_by_file(model->process.executable)->pool;
    finding_evidence(finding, "%s is in mappings that the program made itself.", FIGURE(bytes));
    finding_list_mappings(finding, model, mappings, WIRE_OWNER_PROGRAM, "They were made by:");
    if (pool->name && is_mostly_the_pool(model, mappings))
        finding_cure(finding, pool->shrink.kind, pool->shrink.setting, bytes, "%s",
                     pool->shrink.note);
    else
        finding_cure(
            finding, CURE_ACTION, "shrink the program's own pools", bytes,
            "Look for the size of a buffer pool, a cache or a managed heap in its settings.");
}

static void describe_stacks(struct finding *finding, const struct model *model,
                            const struct ledger *ledger)
{
    g_autoptr(GArray) mappings = mappings_at(ledger);
    struct figure bytes = ledger->rows[LEDGER_STACKS];
    unsigned threads = ledger->survey->tick.threads;
    double unjoined = mappings_unjoined_threads(model, ledger);
    finding_evidence(finding, "%s is in stacks.", FIGURE(bytes));
    if (!finding_blame_unjoined_threads(finding, model, ledger, threads + unjoined, bytes)) {
        finding_evidence(finding, "The process had %s thread%s.", COUNT(threads), PLURAL(threads));
        finding_cure(finding, CURE_ACTION, "run fewer threads, or use less stack", bytes,
                     "A stack keeps every page that its thread ever reached.");
    }
    finding_list_mappings(finding, model, mappings, WIRE_OWNER_STACK, "They were created by:");
}

static void describe(struct finding *finding, const struct analysis *analysis,
                     const struct ledger *ledger)
{
    struct ceilings ceilings = ceilings_gather(analysis);
    struct figure mappings = figure_difference(ledger->rows[LEDGER_PROGRAM_MAPPINGS],
                                               built_in_at(analysis->built_in, ledger).bytes);
    struct figure stacks = ledger->rows[LEDGER_STACKS], data = ledger->rows[LEDGER_STATIC_DATA];
    double notable = finding->bytes_at_stake.value / 5;
    if (mappings.value >= notable)
        describe_mappings(finding, analysis, mappings);
    if (stacks.value >= notable)
        describe_stacks(finding, analysis->model, ledger);
    if (data.value >= notable) {
        finding_evidence(finding, "%s is static data.", FIGURE(data));
        finding_cure(finding, CURE_ACTION, "shrink the static arrays", data,
                     "nm -S --size-sort PROGRAM lists them.");
    }
    if (ceilings_data_file_bytes(&ceilings, ledger) >= notable) {
        finding_evidence(finding, "%s is in mapped files.", FIGURE(ledger->rows[LEDGER_FILES]));
        finding_cure(
            finding, CURE_ACTION, "watch RssAnon instead of RSS", NOT_OBSERVED,
            "Mapped files are page cache, which the kernel takes back when it runs short.");
    }
}

bool rule_not_malloc(const struct analysis *analysis, struct finding *finding)
{
    struct causes causes;
    if (!(analysis->totals.observed || model_is_walked(analysis->model)) ||
        !finding_has_cause(finding, analysis, CAUSE_NOT_MALLOC, &causes))
        return false;
    const struct ledger *ledger = causes.ledger;
    finding_summary(finding, "%s of RSS (%s) never went through malloc.",
                    PERCENT(finding->bytes_at_stake.value, ledger->rss_bytes),
                    FIGURE(finding->bytes_at_stake));
    describe(finding, analysis, ledger);
    if (figure_is_observed(ledger->heap_bytes))
        finding_evidence(finding, "%s's whole heap is %s, with %s in use.",
                         analysis->model->backend.name, FIGURE(ledger->heap_bytes),
                         FIGURE(ledger->used_bytes));
    finding_measure(finding, "program_mappings_bytes", UNIT_BYTES,
                    ledger->rows[LEDGER_PROGRAM_MAPPINGS]);
    finding_measure(finding, "heap_bytes", UNIT_BYTES, ledger->heap_bytes);
    return true;
}
