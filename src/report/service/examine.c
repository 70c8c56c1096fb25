#include "model/open.h"
#include "report/service/steps.h"

#include <time.h>

// The largest are examined first, and any beyond the first few only while this much CPU time has
// not been spent.
#define BUDGET_SECONDS 2.0
enum { ALWAYS_EXAMINED = 8 };

static double bytes_of_site(const struct analysis *analysis G_GNUC_UNUSED, const struct site *site,
                            const void *bytes)
{
    return ((const double *)bytes)[site->index];
}

// What a fork child inherited, at time 0, is shared with its parent, and so is not to blame.
static char *largest_holder(const struct analysis *analysis)
{
    g_autofree double *own_bytes = holders_bytes_by_site(analysis->model, 1);
    struct top_callers callers = top_callers_by(analysis, bytes_of_site, own_bytes);
    const struct holding *holding = (struct holding *)analysis->holders.subsystems->data;
    if (analysis->holders.subsystems->len &&
        (!callers.count || holding->bytes.value >= callers.items[0].bytes / 2))
        return g_strdup(holding->subsystem->name);
    return callers.count ? g_strdup(callers.items[0].caller) : NULL;
}

static void take_over(struct examined *examined, struct report *report)
{
    const struct model *model = report->model;
    examined->is_examined = examined->member->trace != NULL;
    examined->holder = largest_holder(report->analysis);
    if (report->doubts->len && examined->member->trace)
        examined->doubt = g_strdup(g_array_index(report->doubts, struct doubt, 0).reason);
    if (model->process.forked && model->ticks.count && model->ticks.items[0].has_rss)
        examined->inherited_bytes = (double)model->ticks.items[0].rss_anon_bytes;
    for (size_t i = 0; i < report->findings.count; i++) {
        report->findings.items[i].ledger = NULL;
        report->findings.items[i].holding = (struct holding){0};
        g_array_append_val(examined->findings, report->findings.items[i]);
    }
    report->findings.count = 0;
}

// With less memory of its own than this, an untraced process can have no finding.
static struct model *look_at(const struct member *member)
{
    return member->state == TRACE_RUNNING && member->private_bytes >= FINDING_MIN_BYTES
               ? model_of_process(member->pid, (struct model_request){0}, NULL)
               : NULL;
}

// The processes of a service run the same files, so one's symbols serve the next.
void service_examine(struct service *service)
{
    struct symbols *symbols = NULL;
    clock_t end = clock() + (clock_t)(BUDGET_SECONDS * CLOCKS_PER_SEC);
    for (size_t i = 0; i < service->processes.count && (i < ALWAYS_EXAMINED || clock() < end);
         i++) {
        struct examined *examined = &service->processes.items[i];
        const char *path = examined->member->trace;
        g_autoptr(Model) model =
            path ? model_open_next(path, &symbols, NULL) : look_at(examined->member);
        if (!model)
            continue;
        struct report *report = report_new(model, NULL, NULL, NULL);
        take_over(examined, report);
        report_free(report);
        service->walked += model_is_walked(model);
        if (path)
            symbols = g_steal_pointer(&model->symbols);
    }
    g_clear_pointer(&symbols, symbols_free);
}
