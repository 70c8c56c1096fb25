// The allocator took more from the kernel than the program ever had in use at once.
#include "analysis/ceilings.h"
#include "findings/advice.h"
#include "findings/aligned_holes.h"
#include "findings/rules.h"

// The arenas that hold a fair share of the free memory.
struct idle_arenas {
    unsigned count;
    double least_free, most_free, most_live;
};

static struct idle_arenas find_idle_arenas(const struct arenas *arenas)
{
    struct idle_arenas idle = {.least_free = INFINITY};
    for (size_t i = 0; i < arenas->count; i++)
        idle.most_free = fmax(idle.most_free, figure_or_zero(arenas->items[i].free_bytes));
    for (size_t i = 0; i < arenas->count; i++) {
        const struct arena *arena = &arenas->items[i];
        if (!(arena->free_bytes.value > idle.most_free / 3))
            continue;
        idle.count++;
        idle.least_free = fmin(idle.least_free, arena->free_bytes.value);
        idle.most_live = fmax(idle.most_live, arena->live_bytes.value);
    }
    return idle;
}

// A pool whose blocks are replaced moves from arena to arena. One that is filled once stays put.
// With no ledger, each counts with its own peak.
static double replaced_pool_bytes(const struct analysis *analysis, const struct site *site,
                                  const void *ledger)
{
    double peak = site->usage.peak_live_bytes.value;
    double bytes = ledger ? site_bytes_at(analysis->model, site->index, ledger).value : peak;
    return fmin(bytes, site->usage.allocated_bytes.value - peak);
}

static void name_the_pool(struct finding *finding, const struct analysis *analysis)
{
    struct top_callers top = top_callers_by(analysis, replaced_pool_bytes, NULL);
    struct top_callers now = top_callers_by(analysis, replaced_pool_bytes, finding->ledger);
    if (top.count == 0)
        return;
    if (now.count > 0 && now.items[0].caller == top.items[0].caller)
        top = now;
    const struct site_usage *usage = &top.items[0].site->caller->usage;
    g_autofree char *introduction =
        usage->freed_elsewhere_bytes >= usage->freed_bytes / 4
            ? g_strdup_printf(
                  "These pools keep being refilled, and %s of the first is freed by another "
                  "thread than the one that allocated it:",
                  PERCENT(usage->freed_elsewhere_bytes, usage->freed_bytes))
            : g_strdup("These pools keep being refilled:");
    finding_list_callers(finding, &top, introduction);
}

static void describe_arenas(struct finding *finding, const struct analysis *analysis,
                            const struct causes *causes)
{
    struct arenas arenas;
    arenas_read(analysis->model, causes->ledger, &arenas);
    struct idle_arenas idle = find_idle_arenas(&arenas);
    double peaks = ceilings_gather(analysis).arena_peaks_bytes;
    finding_summary(finding,
                    "%s of freed memory is stranded in glibc's %zu arenas: what one arena frees, "
                    "no other can reuse.",
                    FIGURE(causes->bytes[CAUSE_ARENAS]), arenas.count);
    if (idle.count > 1)
        finding_evidence(finding, "%u arenas each hold %s to %s free, and at most ~%s in use.",
                         idle.count, BYTES(idle.least_free), BYTES(idle.most_free),
                         BYTES(idle.most_live));
    if (!isnan(peaks))
        finding_evidence(
            finding,
            "Each thread allocates from its own arena, and each arena stays as large as its own "
            "peak. Those peaks add up to ~%s; the program as a whole never had more than %s "
            "allocated.",
            BYTES(peaks), BYTES(analysis->model->peak_live_bytes));
    finding_measure(finding, "arenas", UNIT_COUNT, figure_exact((double)arenas.count));
    finding_measure(finding, "idle_arenas", UNIT_COUNT, figure_exact(idle.count));
    arenas_clear(&arenas);
}

static void describe_heaps(struct finding *finding, const struct analysis *analysis,
                           const struct causes *causes)
{
    const char *reason = model_allocator(analysis->model)->why_holds;
    const struct ledger *ledger = causes->ledger;
    finding_summary(finding,
                    "%s holds %s of freed memory beyond the most that the program ever used.",
                    analysis->model->backend.name, FIGURE(finding->bytes_at_stake));
    finding_evidence(finding, "Its heap is %s resident, although no more than %s was ever in use.",
                     FIGURE(ledger->heap_bytes),
                     BYTES(fmax(causes->demand.earlier_bytes, causes->demand.later_bytes)));
    if (reason)
        finding_evidence(finding, "%s", reason);
}

// Neither one look nor an attach shows how much was ever in use.
static void describe_look(struct finding *finding, const struct model *model)
{
    const char *reason = model_allocator(model)->why_holds;
    finding_summary(finding,
                    "%s holds %s of freed memory in whole pages, and has not given it back.",
                    model->backend.name, FIGURE(finding->bytes_at_stake));
    finding_evidence(finding, "The program may have needed that at a past peak, and can reuse it; "
                              "other processes cannot.");
    double fast_bytes = model->layout ? (double)model->layout->walk.fast_bytes : 0;
    if (fast_bytes >= finding->bytes_at_stake.value / 2)
        finding_evidence(finding,
                         "%s of small blocks wait in fast bins, where glibc does not join them.",
                         BYTES(fast_bytes));
    else if (reason)
        finding_evidence(finding, "%s", reason);
}

bool rule_allocator_retention(const struct analysis *analysis, struct finding *finding)
{
    struct causes causes;
    if (!finding_has_cause(finding, analysis, CAUSE_RETENTION, &causes))
        return false;
    finding_measure(finding, "held_bytes", UNIT_BYTES, causes.ledger->held_bytes);
    finding_measure(finding, "used_bytes", UNIT_BYTES, causes.ledger->used_bytes);
    if (causes.bytes[CAUSE_ARENAS].value >= finding->bytes_at_stake.value / 2) {
        describe_arenas(finding, analysis, &causes);
        advise(finding, analysis, AIL_STRANDED, causes.bytes[CAUSE_ARENAS]);
    } else if (aligned_holes_explain(finding, analysis, &causes)) {
        return true;
    } else {
        if (model_knows_past(analysis->model))
            describe_heaps(finding, analysis, &causes);
        else
            describe_look(finding, analysis->model);
        advise(finding, analysis, AIL_SURPLUS, finding->bytes_at_stake);
    }
    name_the_pool(finding, analysis);
    return true;
}
