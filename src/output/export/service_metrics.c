#include "output/export/service_metrics.h"

#include "output/export/exposition.h"

static void write_findings(struct exposition *to, const struct service *service)
{
    struct finding *findings = g_new(struct finding, service->findings->len + 1);
    for (guint i = 0; i < service->findings->len; i++) {
        const struct merged_finding *merged =
            &g_array_index(service->findings, struct merged_finding, i);
        findings[i] = *merged->worst;
        findings[i].bytes_at_stake = figure_exact(merged->bytes);
    }
    exposition_findings(to, service->health, findings, service->findings->len);
    g_free(findings);
}

static void write_metrics(FILE *out, const void *subject)
{
    const struct service_metrics *metrics = subject;
    const struct service *service = metrics->service;
    g_autofree char *process = exposition_label("process", metrics->name),
                    *which = exposition_label("service", metrics->selection);
    g_autofree char *identity = g_strconcat(process, ",", which, NULL);
    struct exposition to = {.out = out, .identity = identity};
    exposition_state(&to, service && service->running ? TRACE_RUNNING : TRACE_EXITED,
                     (double)g_get_real_time() / 1e6);
    metric(&to, "service_processes", "Processes that run.", service ? service->running : 0);
    if (!service)
        return;
    metric(&to, "service_pss_bytes", "Their memory, with what they share counted once.",
           service->pss_bytes);
    metric(&to, "service_shared_bytes", "The part of that which is shared, or files.",
           service->shared_bytes);
    metric(&to, "service_largest_private_bytes", "The most that one process has to itself.",
           service->processes.items[0].member->private_bytes);
    exposition_limit(&to, &service->headroom);
    write_findings(&to, service);
}

bool service_metrics_write_file(const struct service_metrics *metrics, const char *path,
                                GError **error)
{
    return exposition_write_file(path, write_metrics, metrics, error);
}
