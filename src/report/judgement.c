#include "report/judgement.h"

#include "findings/rules.h"

// A finding is critical when it costs half of the process, and that is much for a machine too.
#define CRITICAL_SHARE 0.5
#define CRITICAL_BYTES 0x1p30
#define CRITICAL_NS 10e9

// A running process's CPU time is judged over the last quarter of its life, within these bounds.
#define SHORTEST_PRESENT_NS 1e9
#define LONGEST_PRESENT_NS 120e9

// A tenth of the CPU time of a process that is all but idle is nothing to act on.
#define LEAST_SHARE_OF_A_CORE 0.01

// A warning is something to act on now. Memory that was not seen, that the kernel will take back by
// itself, or that the program meant to map is not, unless its rule finds otherwise.
static const char *const NOTES[] = {"bypassed", "lazy-free", "not-malloc", NULL};

// The other rules need a history, the sizes that were asked for, or the kernel calls.
static const char *const OF_ONE_LOOK[] = {"memory-limit",
                                          "bypassed",
                                          "thread-caches",
                                          "mmap-threshold-drift",
                                          "allocator-retention",
                                          "fragmentation",
                                          "lazy-free",
                                          "not-malloc",
                                          NULL};

// One look cannot tell free memory that is wanted again in a moment from waste. A busy heap keeps
// up to this much for each byte in use.
#define WORKING_SLACK 0.25

static const struct rule {
    const char *id;
    bool (*fires)(const struct analysis *analysis, struct finding *finding);
} rules[] = {
#define X(function, id) {id, rule_##function},
    RULE_TABLE(X)
#undef X
};

const char *judgement_rule_id(size_t index)
{
    static const char *const OF_A_SERVICE[] = {"stands-out", "copy-on-write", NULL};
    return index < G_N_ELEMENTS(rules) ? rules[index].id
                                       : OF_A_SERVICE[index - G_N_ELEMENTS(rules)];
}

// The finding is to be cleared only if this is true.
static bool apply(const struct rule *rule, const struct analysis *analysis, struct finding *finding)
{
    finding_init(finding, rule->id);
    finding->severity = g_strv_contains(NOTES, rule->id) ? FINDING_NOTE : FINDING_WARNING;
    bool fires = (model_is_traced(analysis->model) || g_strv_contains(OF_ONE_LOOK, rule->id)) &&
                 rule->fires(analysis, finding);
    if (!fires)
        finding_clear(finding);
    return fires;
}

// Totals over the whole run would keep a storm of last month alive, and drown one of today.
static bool costs_time_now(const struct rule *rule, const struct analysis *analysis,
                           struct finding *finding)
{
    const struct window *window = &analysis->window;
    double span_ns = (double)(window->to_ns - window->from_ns);
    span_ns = fmin(span_ns, CLAMP(span_ns / 4, SHORTEST_PRESENT_NS, LONGEST_PRESENT_NS));
    struct analysis present = *analysis;
    kernel_analyse(&present.kernel, analysis->model,
                   &(struct kernel_window){window->to_ns - (uint64_t)span_ns, window->to_ns});
    if (!apply(rule, &present, finding))
        return false;
    bool costs = finding->ns_at_stake.value >= LEAST_SHARE_OF_A_CORE * span_ns;
    if (!costs)
        finding_clear(finding);
    return costs;
}

static bool judge_the_present(const struct rule *rule, const struct analysis *analysis,
                              struct finding *finding)
{
    struct finding recent;
    bool fires = apply(rule, analysis, finding);
    if (fires && !finding_is_about_time(finding)) {
        finding->is_over = finding->ledger && finding->ledger != analysis->end;
        return true;
    }
    bool goes_on = costs_time_now(rule, analysis, &recent);
    if (fires)
        finding->is_over = !goes_on;
    if (fires && goes_on)
        finding_clear(&recent);
    else if (goes_on)
        *finding = recent;
    return fires || goes_on;
}

static void put_in_the_past(struct finding *finding)
{
    g_autofree char *summary = g_steal_pointer(&finding->summary);
    finding->severity = FINDING_NOTE;
    if (finding->ledger)
        finding_summary(finding, "Over now. As of %s: %s", DURATION(finding->ledger->time_ns),
                        summary);
    else
        finding_summary(finding, "Over now. Earlier in the run: %s", summary);
}

static bool may_be_slack(const struct model *model, const struct finding *finding)
{
    if (model_knows_past(model) || finding->cause == CAUSES)
        return false;
    const struct ledger *ledger = finding->ledger;
    double held = figure_or_zero(ledger->held_bytes);
    double used = figure_is_observed(ledger->used_bytes) ? ledger->used_bytes.value
                                                         : ledger->rows[LEDGER_UNEXPLAINED].value;
    return held < WORKING_SLACK * used;
}

static void weigh(const struct model *model, struct finding *finding)
{
    bool is_vast = finding_is_about_time(finding) ? finding->ns_at_stake.value >= CRITICAL_NS
                                                  : finding->bytes_at_stake.value >= CRITICAL_BYTES;
    if (finding->is_over)
        put_in_the_past(finding);
    else if (may_be_slack(model, finding))
        finding->severity = FINDING_NOTE;
    else if (finding->severity == FINDING_WARNING && is_vast && finding->share >= CRITICAL_SHARE)
        finding->severity = FINDING_CRITICAL;
}

static bool comes_before(const struct finding *a, const struct finding *b)
{
    if (a->severity != b->severity)
        return a->severity > b->severity;
    return a->is_over != b->is_over ? b->is_over : a->share > b->share;
}

static void insert(struct report *report, struct finding finding)
{
    struct finding *findings = report->findings.items;
    size_t at = report->findings.count++;
    for (; at > 0 && comes_before(&finding, &findings[at - 1]); at--)
        findings[at] = findings[at - 1];
    findings[at] = finding;
}

void judgement_make(struct report *report)
{
    const struct analysis *analysis = report->analysis;
    report->findings.items = g_new0(struct finding, G_N_ELEMENTS(rules));
    for (const struct rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
        struct finding finding;
        if ((analysis_is_of_the_present(analysis) ? judge_the_present : apply)(rule, analysis,
                                                                               &finding)) {
            weigh(report->model, &finding);
            insert(report, finding);
        }
    }
}
