// Most of RSS never went through malloc, so no allocator can change it.
#include "analysis/ceilings.h"
#include "findings/rules.h"

static bool is_mysql(const struct analysis *analysis)
{
    const char *name = analysis->model->process.name;
    return g_str_has_prefix(name, "mysqld") || g_str_has_prefix(name, "mariadbd");
}

static void advise_on_mappings(struct finding *finding, const struct analysis *analysis,
                               struct figure bytes)
{
    if (is_mysql(analysis))
        finding_cure(finding, CURE_ACTION, "lower innodb_buffer_pool_size", bytes,
                     "Only if the server must use less: InnoDB maps its pool itself, and a pool "
                     "that has filled is doing its job.");
    else
        finding_cure(
            finding, CURE_ACTION, "shrink the program's own pools", bytes,
            "Look for the size of a buffer pool, a cache or a managed heap in its settings. "
            "pmap -x PID lists the mappings.");
}

static void describe(struct finding *finding, const struct analysis *analysis,
                     const struct ledger *ledger)
{
    struct ceilings ceilings = ceilings_gather(analysis);
    struct figure mappings = ledger->rows[LEDGER_PROGRAM_MAPPINGS];
    struct figure stacks = ledger->rows[LEDGER_STACKS], data = ledger->rows[LEDGER_STATIC_DATA];
    double notable = finding->bytes_at_stake.value / 5;
    if (mappings.value >= notable) {
        finding_evidence(finding, "%s is in mappings that the program made itself.",
                         FIGURE(mappings));
        advise_on_mappings(finding, analysis, mappings);
    }
    if (stacks.value >= notable) {
        unsigned threads = ledger->survey->tick.threads;
        finding_evidence(finding, "%s is in the stacks of %s thread%s.", FIGURE(stacks),
                         COUNT(threads), PLURAL(threads));
        finding_cure(finding, CURE_ACTION, "run fewer threads, or use less stack", stacks,
                     "A stack keeps every page that its thread ever reached.");
    }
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
    if (!analysis->totals.observed ||
        !finding_has_cause(finding, analysis, CAUSE_NOT_MALLOC, &causes))
        return false;
    const struct ledger *ledger = causes.ledger;
    finding_summary(
        finding, "%s of RSS (%s) never went through malloc, so switching allocators will not help.",
        PERCENT(finding->bytes_at_stake.value, ledger->rss_bytes), FIGURE(finding->bytes_at_stake));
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
