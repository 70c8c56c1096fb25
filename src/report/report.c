#include "report/report.h"

#include "doctor/diagnosis.h"
#include "findings/rules.h"
#include "report/checks.h"
#include "report/verdict.h"

static const struct rule {
    const char *id;
    bool (*fires)(const struct analysis *analysis, struct finding *finding);
} rules[] = {
#define X(function, id) {id, rule_##function},
    RULE_TABLE(X)
#undef X
};

static void insert_by_share(struct report *report, struct finding finding)
{
    struct finding *findings = report->findings.items;
    size_t at = report->findings.count++;
    for (; at > 0 && findings[at - 1].share < finding.share; at--)
        findings[at] = findings[at - 1];
    findings[at] = finding;
}

static void apply_rules(struct report *report)
{
    report->findings.items = g_new(struct finding, G_N_ELEMENTS(rules));
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        struct finding finding;
        finding_init(&finding, rules[i].id);
        if (rules[i].fires(report->analysis, &finding))
            insert_by_share(report, finding);
        else
            finding_clear(&finding);
    }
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
    if (model_is_traced(model))
        apply_rules(report);
    else
        plan_next_start(report);
    const struct ledger *blamed = report->findings.count ? report->findings.items[0].ledger : NULL;
    report->ledger = blamed ? blamed : report->analysis->peak;
    report->headline = verdict_headline(report->analysis);
    report->verdict = verdict_answer(report);
    report->caveats = verdict_caveats(report->analysis);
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

const struct finding *report_finding(const struct report *report, const char *id)
{
    for (size_t i = 0; i < report->findings.count; i++)
        if (g_str_equal(report->findings.items[i].id, id))
            return &report->findings.items[i];
    return NULL;
}
