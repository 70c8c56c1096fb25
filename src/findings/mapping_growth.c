// The program's own mappings, or its threads' stacks, keep growing: a leak that malloc never sees.
#include "findings/growth_story.h"
#include "findings/mapping_evidence.h"
#include "findings/rules.h"

static void explain_mappings(struct finding *finding, const struct analysis *analysis,
                             const struct growth *growth)
{
    const struct ledger *since = growth->step_bytes > 0 ? growth->within : growth->before;
    g_autoptr(GArray) grown = mappings_grown(since, analysis->end, WIRE_OWNER_PROGRAM);
    finding_evidence(finding,
                     "What the program has mapped rose steadily from %s to %s, which adds %s to "
                     "RSS. That is a leak, or a pool or a managed heap that is not at its limit.",
                     BYTES(growth->from_bytes - growth->step_bytes), BYTES(growth->to_bytes),
                     growth_pace_in_words(growth->resident_bytes.value, growth).text);
    finding_list_mappings(finding, analysis->model, grown, WIRE_OWNER_PROGRAM,
                          "The new mappings were made by:");
    finding_cure(finding, CURE_ACTION, "unmap or bound what grows", growth->resident_bytes,
                 "If it is a pool or a runtime's heap, check its limit, and look again once that "
                 "is reached. No setting of malloc reaches these mappings.");
}

static void explain_stacks(struct finding *finding, const struct analysis *analysis,
                           const struct growth *growth)
{
    g_autoptr(GArray) grown = mappings_grown(growth->before, analysis->end, WIRE_OWNER_STACK);
    double stacks = mappings_total(grown).ranges;
    finding_evidence(finding, "Stacks have been added steadily, %s of them, which adds %s to RSS.",
                     COUNT(stacks),
                     growth_pace_in_words(growth->resident_bytes.value, growth).text);
    if (!finding_blame_unjoined_threads(finding, analysis->model, analysis->end, stacks,
                                        growth->resident_bytes)) {
        finding_evidence(finding, "Running threads went from %s to %s.",
                         COUNT(growth->before->survey->tick.threads),
                         COUNT(analysis->end->survey->tick.threads));
        finding_cure(finding, CURE_ACTION, "end or bound the threads or coroutines",
                     growth->resident_bytes,
                     "Find what they wait for. If each serves a connection, limit those.");
    }
    finding_list_mappings(finding, analysis->model, grown, WIRE_OWNER_STACK,
                          "They were created by:");
}

bool rule_mapping_growth(const struct analysis *analysis, struct finding *finding)
{
    const struct growth *mappings = &analysis->growth[GROWTH_MAPPINGS];
    const struct growth *stacks = &analysis->growth[GROWTH_STACKS];
    bool of_mappings = growth_is_a_finding(analysis, mappings);
    bool of_stacks = growth_is_a_finding(analysis, stacks);
    if (!of_mappings && !of_stacks)
        return false;
    bool stacks_lead = !of_mappings ||
                       (of_stacks && stacks->resident_bytes.value > mappings->resident_bytes.value);
    struct growth all = stacks_lead ? *stacks : *mappings;
    finding_summary(finding, "%s grew by %s in %s and have not levelled off.",
                    stacks_lead ? "Stacks" : "The program's own mappings",
                    FIGURE(all.resident_bytes), DURATION(all.to_ns - all.from_ns));
    if (of_stacks)
        explain_stacks(finding, analysis, stacks);
    if (of_mappings)
        explain_mappings(finding, analysis, mappings);
    if (of_mappings && of_stacks) {
        all.resident_bytes = figure_sum(mappings->resident_bytes, stacks->resident_bytes);
        all.doubt = mappings->doubt == stacks->doubt ? all.doubt : GROWTH_NO_DOUBT;
    }
    growth_record(finding, analysis, &all);
    return true;
}
