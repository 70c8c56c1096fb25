#include "findings/growth_story.h"

bool growth_is_a_finding(const struct analysis *analysis, const struct growth *growth)
{
    return analysis->working_ledgers > 0 &&
           (growth->state == GROWTH_GROWING || growth->doubt == GROWTH_STARTING);
}

void growth_record(struct finding *finding, const struct analysis *analysis,
                   const struct growth *growth)
{
    finding->ledger = analysis->end;
    finding_costs_memory(finding, growth->resident_bytes, (double)analysis->end->rss_bytes);
    if (growth->step_bytes > 0)
        finding_evidence(finding, "Of the difference, %s came at once, and is not counted.",
                         BYTES(growth->step_bytes));
    if (growth->doubt == GROWTH_STARTING) {
        finding->severity = FINDING_NOTE;
        finding_evidence(finding, "The process is under a minute old, and may still be starting.");
    }
    finding_measure(finding, "growth_bytes", UNIT_BYTES,
                    figure_exact(growth->to_bytes - growth->from_bytes));
    finding_measure(finding, "growth_ns", UNIT_NS,
                    figure_exact((double)(growth->to_ns - growth->from_ns)));
}

struct words growth_pace_in_words(double bytes, const struct growth *growth)
{
    double ns = (double)(growth->to_ns - growth->from_ns);
    double unit_ns = ns >= 86400e9 ? 86400e9 : ns >= 3600e9 ? 3600e9 : 60e9;
    struct words words;
    g_snprintf(words.text, sizeof words.text, "%s %s", BYTES(bytes / ns * unit_ns),
               ns >= 86400e9  ? "a day"
               : ns >= 3600e9 ? "an hour"
                              : "a minute");
    return words;
}
