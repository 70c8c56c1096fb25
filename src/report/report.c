#include "report/report.h"

#include "doctor/diagnosis.h"
#include "report/answer.h"
#include "report/checks.h"
#include "report/context.h"
#include "report/doubts.h"
#include "report/judgement.h"

const char *health_name(enum health health)
{
    static const char *const names[] = {"healthy", "inconclusive", "problem"};
    return names[health];
}

enum health health_of(bool has_warning, const GArray *doubts)
{
    return has_warning ? HEALTH_PROBLEM : doubts->len ? HEALTH_INCONCLUSIVE : HEALTH_HEALTHY;
}

static void judge_health(struct report *report)
{
    const struct analysis *analysis = report->analysis;
    const struct finding *first = report->findings.items;
    bool has_warning = report_warnings(report) > 0;
    report->ledger = has_warning && first->ledger           ? first->ledger
                     : analysis_is_of_the_present(analysis) ? analysis->end
                                                            : analysis->peak;
    report->doubts = doubts_list(report);
    report->health = health_of(has_warning, report->doubts);
}

static void plan_next_start(struct report *report)
{
    report->next_start = g_new(struct diagnosis, 1);
    report->start = start_of_process(report->model->inspected);
    diagnose(report->start, report->next_start);
}

struct report *report_new(const struct model *model, const char *from, const char *to,
                          GError **error)
{
    struct window window;
    if (!window_parse(model, from, to, &window, error))
        return NULL;

    struct report *report = g_new0(struct report, 1);
    report->model = model;
    report->analysis = analysis_new(model, &window);
    judgement_make(report);
    if (model->inspected)
        plan_next_start(report);
    judge_health(report);
    prescription_write(&report->prescription, report->analysis, report->findings.items,
                       report->findings.count, report->health == HEALTH_HEALTHY);
    report->headline = context_headline(report->analysis);
    report->verdict = answer_make(report);
    report->caveats = context_caveats(report->analysis);
    report->checks = checks_make(report);
    return report;
}

void report_free(struct report *report)
{
    if (!report)
        return;
    for (size_t i = 0; i < report->findings.count; i++)
        finding_clear(&report->findings.items[i]);
    g_free(report->findings.items);
    g_array_unref(report->doubts);
    prescription_clear(&report->prescription);
    g_free(report->headline);
    g_ptr_array_unref(report->verdict);
    g_ptr_array_unref(report->caveats);
    g_array_unref(report->checks);
    analysis_free(report->analysis);
    if (report->next_start) {
        diagnosis_clear(report->next_start);
        start_free(report->start);
        g_free(report->next_start);
    }
    g_free(report);
}

size_t report_warnings(const struct report *report)
{
    size_t count = 0;
    while (count < report->findings.count && report->findings.items[count].severity > FINDING_NOTE)
        count++;
    return count;
}

const struct finding *report_finding(const struct report *report, const char *id)
{
    for (size_t i = 0; i < report->findings.count; i++)
        if (g_str_equal(report->findings.items[i].id, id))
            return &report->findings.items[i];
    return NULL;
}
