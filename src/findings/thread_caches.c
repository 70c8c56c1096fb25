// Each thread keeps freed blocks for itself, and there are many threads.
#include "findings/blame.h"
#include "findings/cures.h"
#include "findings/rules.h"

static void advise(struct finding *finding, const struct analysis *analysis)
{
    struct figure bytes = finding->bytes_at_stake;
    switch (analysis->model->backend.allocator) {
    case WIRE_GLIBC:
        finding_setting(finding, analysis, "GLIBC_TUNABLES=glibc.malloc.tcache_count=0", bytes,
                        "Turns the caches off, so more calls take an arena's lock. A count of 1 or "
                        "2 keeps some of the speed.");
        break;
    case WIRE_JEMALLOC:
        if (!finding_setting(
                finding, analysis, "MALLOC_CONF=tcache_max:1024", bytes,
                "Caches only blocks up to 1 KiB, which keeps most of the speed. Before "
                "jemalloc 5.3 the option is lg_tcache_max:10."))
            finding_setting(finding, analysis, "MALLOC_CONF=tcache:false", bytes,
                            "Turns the caches off, so every call takes a lock.");
        break;
    case WIRE_TCMALLOC:
        finding_setting(finding, analysis, "TCMALLOC_MAX_TOTAL_THREAD_CACHE_BYTES=8388608",
                        figure_bound(bytes.value),
                        "Asks for 8 MiB in all. Each thread may still keep 512 KiB or more.");
        break;
    default:
        break;
    }
    finding_cure(finding, CURE_ACTION, "run fewer threads", bytes,
                 "A pool of threads serves the same connections with fewer caches.");
}

bool rule_thread_caches(const struct analysis *analysis, struct finding *finding)
{
    struct blame blame;
    if (!blame_find(analysis, CAUSE_THREAD_CACHES, finding, &blame))
        return false;
    unsigned threads = MAX(blame.ledger->survey->tick.threads, 1);
    bool reported = figure_is_observed(blame.ledger->thread_cache_bytes);
    struct figure stake = finding->bytes_at_stake;
    struct figure cached = figure_at_most(stake, blame.ledger->thread_cache_bytes);
    finding_summary(
        finding,
        "The caches of %s thread%s tie up %s%s of freed memory that no other thread can use.",
        COUNT(threads), PLURAL(threads), reported ? "" : "up to ",
        reported ? FIGURE(stake) : BYTES(stake.value));
    if (reported)
        finding_evidence(finding,
                         "By %s's own count they hold %s, or %s a thread, and those blocks pin the "
                         "slabs around them.",
                         analysis->model->backend.name, FIGURE(cached),
                         BYTES(cached.value / threads));
    else
        finding_evidence(finding,
                         "That is %s a thread: a bound from the sizes that each has freed, since "
                         "glibc keeps no count.",
                         BYTES(stake.value / threads));
    finding_evidence(finding, "An idle thread keeps its cache until it exits.");
    finding_measure(finding, "threads", UNIT_COUNT, figure_exact(threads));
    finding_measure(finding, "held_bytes", UNIT_BYTES, blame.ledger->held_bytes);
    advise(finding, analysis);
    return true;
}
