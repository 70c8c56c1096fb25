// One connection keeps a large part of a server's memory, and will until its client lets go.
#include "findings/holding.h"
#include "findings/rules.h"

// Pools apart, no one of many connections needs this much of a server.
#define ONE_CONNECTION_SHARE 0.25

bool rule_connection_memory(const struct analysis *analysis, struct finding *finding)
{
    const struct ledger *end = finding->ledger = analysis->end;
    bool is_own_process = program_by_file(analysis->model->process.executable)->forks_connections;
    for (guint i = 0; end && i < analysis->holders.subsystems->len; i++) {
        const struct holding *holding =
            &g_array_index(analysis->holders.subsystems, struct holding, i);
        struct figure bytes = is_own_process ? holding->bytes : holding->thread.bytes;
        // A pool does not make it less: the share is of the heap.
        if (holding->subsystem->kind != SUBSYSTEM_OF_A_SESSION || bytes.value < FINDING_MIN_BYTES ||
            bytes.value < ONE_CONNECTION_SHARE * end->used_bytes.value)
            continue;
        finding_costs_memory(finding, figure_at_most(bytes, end->used_bytes),
                             (double)end->rss_bytes);
        finding_summary(finding, "One connection keeps %s in %s.", FIGURE(bytes),
                        holding->subsystem->name);
        finding_evidence(
            finding,
            "That is %s of the heap. It goes when the client lets go of it, or disconnects.",
            PERCENT(finding->bytes_at_stake.value, end->used_bytes.value));
        finding_blame_holding(finding, analysis->model, holding);
        return true;
    }
    return false;
}
