// The allocator took more from the kernel than the program ever had in use at once.
#include "analysis/settings.h"
#include "findings/blame.h"
#include "findings/culprits.h"
#include "findings/cures.h"
#include "findings/rules.h"
#include "findings/suspects.h"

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
    struct culprits culprits = culprits_by(analysis, replaced_pool_bytes, NULL);
    struct culprits now = culprits_by(analysis, replaced_pool_bytes, finding->ledger);
    if (culprits.count == 0)
        return;
    if (now.count > 0 && now.items[0].caller == culprits.items[0].caller)
        culprits = now;
    const struct site_usage *usage = &culprits.items[0].site->caller->usage;
    g_autofree char *introduction =
        usage->freed_elsewhere_bytes >= usage->freed_bytes / 4
            ? g_strdup_printf(
                  "These pools keep being refilled, and %s of the first is freed by another "
                  "thread than the one that allocated it:",
                  PERCENT(usage->freed_elsewhere_bytes, usage->freed_bytes))
            : g_strdup("These pools keep being refilled:");
    culprits_list(&culprits, introduction, finding);
}

static void describe_arenas(struct finding *finding, const struct analysis *analysis,
                            const struct blame *blame)
{
    struct arenas arenas;
    arenas_read(analysis->model, blame->ledger, &arenas);
    struct idle_arenas idle = find_idle_arenas(&arenas);
    double peaks = suspects_gather(analysis).arena_peaks_bytes;
    finding_summary(finding,
                    "%s of freed memory is stranded in glibc's %zu arenas: what one arena frees, "
                    "no other can reuse.",
                    FIGURE(blame->bytes[CAUSE_ARENAS]), arenas.count);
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

static void advise_on_arenas(struct finding *finding, const struct analysis *analysis,
                             const struct blame *blame)
{
    const struct ledger *ledger = blame->ledger;
    struct figure bytes = blame->bytes[CAUSE_ARENAS];
    finding_setting(finding, analysis, "MALLOC_ARENA_MAX=1", bytes,
                    "All %u threads then share one arena and its lock, so test latency. Each "
                    "further arena (2, 4) trades some of the saving for less waiting.",
                    analysis->timeline.peak_threads);
    cure_by_jemalloc(finding, analysis, bytes,
                     "It needs no shared lock, and gives back what stays free for 10 s.");
    struct figure tops = ledger->arena_top_bytes;
    struct figure reachable = figure_difference(
        ledger->rows[LEDGER_RETAINED], figure_is_bound(tops) ? figure_scaled(tops, 0.5) : tops);
    if (finding_is_worth_memory(reachable.value, (double)ledger->rss_bytes))
        finding_cure(finding, CURE_ACTION, "call malloc_trim(0)", reachable,
                     "Needs no restart, but cannot reach the tops of the threads' arenas, and the "
                     "arenas fill up again.");
    finding_cure(finding, CURE_AVOID, "LD_PRELOAD=libmimalloc.so.2", NOT_OBSERVED,
                 "mimalloc keeps a heap for each thread, and can strand more than glibc does.");
}

static void describe_heaps(struct finding *finding, const struct analysis *analysis,
                           const struct blame *blame)
{
    static const char *const reasons[] = {
        [WIRE_GLIBC] =
            "glibc gives back only the top of a heap, and puts large blocks in new mappings "
            "when no free stretch is long enough.",
        [WIRE_JEMALLOC] = "jemalloc keeps free pages in the arena that they came from until they "
                          "decay, and threads on other arenas cannot use them.",
        [WIRE_TCMALLOC] =
            "tcmalloc gives free spans back slowly, and grows when none is long enough.",
        [WIRE_MIMALLOC] =
            "mimalloc keeps a heap for each thread. A block freed by another thread is "
            "not reused until its owner allocates again.",
    };
    enum wire_allocator allocator = analysis->model->backend.allocator;
    const struct ledger *ledger = blame->ledger;
    finding_summary(finding,
                    "%s holds %s of freed memory beyond the most that the program ever used.",
                    analysis->model->backend.name, FIGURE(finding->bytes_at_stake));
    finding_evidence(finding, "Its heap is %s resident, although no more than %s was ever in use.",
                     FIGURE(ledger->heap_bytes),
                     BYTES(fmax(blame->demand.earlier_bytes, blame->demand.later_bytes)));
    if (allocator < G_N_ELEMENTS(reasons))
        finding_evidence(finding, "%s", reasons[allocator]);
}

bool rule_allocator_retention(const struct analysis *analysis, struct finding *finding)
{
    struct blame blame;
    if (!blame_find(analysis, CAUSE_RETENTION, finding, &blame))
        return false;
    finding_measure(finding, "held_bytes", UNIT_BYTES, blame.ledger->held_bytes);
    finding_measure(finding, "used_bytes", UNIT_BYTES, blame.ledger->used_bytes);
    if (blame.bytes[CAUSE_ARENAS].value >= finding->bytes_at_stake.value / 2) {
        describe_arenas(finding, analysis, &blame);
        advise_on_arenas(finding, analysis, &blame);
    } else {
        describe_heaps(finding, analysis, &blame);
        if (analysis->model->backend.allocator == WIRE_MIMALLOC)
            cure_by_jemalloc(finding, analysis, finding->bytes_at_stake,
                             "There, any thread's free makes the block usable again.");
        else
            cure_by_releasing(finding, analysis, blame.ledger, finding->bytes_at_stake);
    }
    name_the_pool(finding, analysis);
    return true;
}
