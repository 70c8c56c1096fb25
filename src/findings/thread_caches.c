// Each thread keeps freed blocks for itself, and there are many threads.
#include "findings/advice.h"
#include "findings/rules.h"

bool rule_thread_caches(const struct analysis *analysis, struct finding *finding)
{
    struct causes causes;
    if (!finding_has_cause(finding, analysis, CAUSE_THREAD_CACHES, &causes))
        return false;
    unsigned threads = MAX(causes.ledger->survey->tick.threads, 1);
    bool reported = figure_is_observed(causes.ledger->thread_cache_bytes);
    struct figure stake = finding->bytes_at_stake;
    struct figure cached = figure_at_most(stake, causes.ledger->thread_cache_bytes);
    finding_summary(
        finding,
        "The caches of %s thread%s tie up %s%s of freed memory that no other thread can use.",
        COUNT(threads), PLURAL(threads), reported ? "" : "as much as ",
        reported ? FIGURE(stake) : BYTES(stake.value));
    if (model_is_walked(analysis->model))
        finding_evidence(finding, "The blocks in them come to %s, or %s a thread.", FIGURE(cached),
                         BYTES(cached.value / threads));
    else if (reported)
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
    finding_measure(finding, "held_bytes", UNIT_BYTES, causes.ledger->held_bytes);
    advise(finding, analysis, AIL_THREAD_CACHES, finding->bytes_at_stake);
    finding_cure(finding, CURE_ACTION, "run fewer threads", stake,
                 "A pool of threads serves the same connections with fewer caches.");
    return true;
}
