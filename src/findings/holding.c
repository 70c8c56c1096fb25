#include "findings/holding.h"

char *holding_query(const struct model *model, const struct holding *holding)
{
    const struct program *program = program_by_file(model->process.executable);
    uint32_t id = program->forks_connections ? model->process.pid : holding->thread.tid;
    bool is_connection =
        program->forks_connections ? model->process.forked : id && id != model->process.pid;
    if (!program->find_connection || !is_connection || model->state != TRACE_RUNNING)
        return NULL;
    return g_strdup_printf("%s%u", program->find_connection, id);
}

void finding_blame_holding(struct finding *finding, const struct model *model,
                           const struct holding *holding)
{
    g_autofree char *query = holding_query(model, holding);
    finding->holding = *holding;
    if (holding->thread.tid)
        finding_measure(finding, "tid", UNIT_COUNT, figure_exact(holding->thread.tid));
    if (query)
        finding_cure(finding, CURE_ACTION, query, NOT_OBSERVED,
                     "This finds the connection. With a thread pool, it finds the one that the "
                     "thread serves now.");
    if (holding->subsystem)
        finding_cure(finding, CURE_ACTION, holding->subsystem->setting,
                     figure_bound(holding->bytes.value), "%s", holding->subsystem->note);
}
