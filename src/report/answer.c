#include "report/answer.h"

#include "findings/holding.h"
#include "report/post_mortem.h"

// RSS this close to the kernel's high-water mark is not worth setting against it.
#define PEAK_SHARE 0.97

// Bytes in use that stayed below this share of RSS cannot be what made it so large.
#define NO_LEAK_SHARE 0.75

static bool is_now(const struct report *report)
{
    return report->ledger == report->analysis->last && analysis_is_of_the_present(report->analysis);
}

static bool has_current(const struct report *report, const char *id)
{
    const struct finding *finding = report_finding(report, id);
    return finding && !finding->is_over;
}

static void append_use(GString *text, const struct report *report)
{
    const struct ledger *ledger = report->ledger;
    struct figure mapped = ledger->rows[LEDGER_PROGRAM_MAPPINGS];
    bool is_large = finding_is_worth_memory(ledger->used_bytes.value, (double)ledger->rss_bytes);
    if (!figure_is_observed(ledger->used_bytes) || has_current(report, "bypassed"))
        return;
    g_string_append_printf(text, " for %s%s in use",
                           figure_is_bound(ledger->in_use_bytes) && is_large ? "at most " : "",
                           BYTES(ledger->in_use_bytes.value));
    if (finding_is_worth_memory(mapped.value, (double)ledger->rss_bytes))
        g_string_append_printf(text, ", %s of it in the program's own mappings", FIGURE(mapped));
}

// "RSS is 547 MiB (peak 576 MiB) for 104 MiB in use", without a full stop.
static char *describe_rss(const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    if (!report->ledger && figure_is_observed(analysis->totals.peak_live_bytes))
        return g_strdup_printf("RSS was not observed; allocated bytes peaked at %s",
                               BYTES(analysis->totals.peak_live_bytes.value));
    if (!report->ledger)
        return g_strdup("RSS was not observed");
    double rss = (double)report->ledger->rss_bytes,
           peak = (double)analysis->timeline.peak_rss_bytes;
    // The rest of the sentence is of the ledger's moment, so its RSS is never swapped for the peak.
    bool is_below_peak = is_now(report) ? rss < PEAK_SHARE * peak
                                        : rss < peak && !g_str_equal(BYTES(rss), BYTES(peak));
    GString *text = g_string_new("RSS ");
    if (is_now(report))
        g_string_append_printf(text, "is %s", BYTES(rss));
    else if (is_below_peak)
        g_string_append_printf(text, "was %s", BYTES(rss));
    else
        g_string_append_printf(text, "peaked at %s", BYTES(rss));
    if (is_below_peak)
        g_string_append_printf(text, " (peak %s)", BYTES(peak));
    append_use(text, report);
    return g_string_free(text, false);
}

static void answer_healthy(GPtrArray *answer, const struct report *report, const char *rss)
{
    const struct ledger *ledger = report->ledger;
    sentences_add(answer, "Nothing to fix. %s; %s %s %s that was freed.", rss,
                  report->model->backend.name, is_now(report) ? "holds" : "held",
                  ledger->held_bytes.value < 1024 ? "next to nothing" : FIGURE(ledger->held_bytes));
    // The most that a perfect allocator could save. Of what the program maps, nothing is known.
    struct figure spare = figure_difference(ledger->heap_bytes, ledger->rows[LEDGER_LIVE]);
    if (report->findings.count == 0 &&
        !finding_is_worth_memory(spare.value, (double)ledger->rss_bytes))
        sentences_add(answer, "Another allocator would not lower it by much.%s",
                      report->analysis->sites.caller_count
                          ? " To use less, shrink what holds the most."
                          : "");
}

static void answer_untraced(GPtrArray *answer, const struct report *report, const char *rss)
{
    const struct model *model = report->model;
    const struct ledger *ledger = report->ledger;
    if (!model_is_walked(model)) {
        sentences_add(answer, "%s. How much of it is in use was not observed, since %s.", rss,
                      model->layout->blindness);
        if (figure_is_observed(ledger->held_bytes))
            sentences_add(answer, "By its own count, %s holds %s in free pages.",
                          model->backend.name, FIGURE(ledger->held_bytes));
        return;
    }
    sentences_add(answer, "%s. %s holds %s that was freed.", rss, model->backend.name,
                  ledger->held_bytes.value < 1024 ? "next to nothing" : FIGURE(ledger->held_bytes));
    if (finding_is_worth_memory(ledger->held_bytes.error, (double)ledger->rss_bytes))
        sentences_add(answer,
                      "Inconclusive: %s of the heap could not be told to be free or in use.",
                      BYTES(ledger->held_bytes.error));
    sentences_add(answer, "One look cannot tell whether the bytes in use are growing.");
}

static void name_the_type(GPtrArray *answer, const struct report *report)
{
    const struct model_layout *layout = report->model->layout;
    if (layout && layout->types.count &&
        (double)layout->types.items[0].bytes >= report->analysis->totals.live_bytes.value / 4)
        sentences_add(answer, "About %s of the live blocks hang from objects of the type %s.",
                      BYTES(layout->types.items[0].bytes), layout->types.items[0].name);
}

static void answer_in_doubt(GPtrArray *answer, const struct report *report, const char *rss)
{
    const struct doubt *doubt = &g_array_index(report->doubts, struct doubt, 0);
    sentences_add(answer, "Inconclusive: %s.", doubt->reason);
    sentences_add(answer, "%s.", rss);
    sentences_add(answer, "%s", doubt->next_step);
}

// No figure of the report lies above this: ticks and the counters see peaks that surveys miss.
static double most_ever_in_use(const struct analysis *analysis)
{
    double blocks = analysis->totals.peak_live_bytes.value, mapped = 0;
    for (size_t i = 0; i < analysis->timeline.count; i++)
        blocks = fmax(blocks, demand_at_tick(analysis, &analysis->timeline.ticks[i]));
    for (size_t i = 0; i < analysis->ledgers.count; i++) {
        blocks = fmax(blocks, analysis->ledgers.items[i].used_bytes.value);
        mapped = fmax(mapped, analysis->ledgers.items[i].rows[LEDGER_PROGRAM_MAPPINGS].value);
    }
    return blocks + mapped;
}

static void rule_out_a_leak(GPtrArray *answer, const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    double most = most_ever_in_use(analysis);
    if (report_finding(report, "live-growth") || report_finding(report, "mapping-growth") ||
        report->doubts->len || model_is_attached(report->model))
        return;
    if (most < NO_LEAK_SHARE * (double)report->ledger->rss_bytes)
        sentences_add(answer, "That is not a leak: bytes in use never passed %s.", BYTES(most));
    else if (analysis->growth[GROWTH_HEAP].state == GROWTH_LEVEL)
        sentences_add(answer, "That is not a leak: allocated bytes are not growing.");
}

static bool is_about_freed_memory(const struct report *report, const struct finding *finding)
{
    double held = figure_or_zero(finding->ledger->held_bytes);
    return held >= finding->bytes_at_stake.value / 2 &&
           held >= finding->ledger->used_bytes.value / 4 && !report_finding(report, "bypassed") &&
           !report_finding(report, "huge-pages") && !g_str_has_suffix(finding->id, "-growth");
}

static void name_the_cure(GPtrArray *answer, const struct report *report)
{
    const struct cure *cure = prescription_headline(&report->prescription);
    if (!cure)
        return;
    g_autofree char *saving = prescription_saving_in_words(report->analysis, cure);
    if (saving)
        sentences_add(answer, "%s would save %s.", cure->setting, saving);
    else
        sentences_add(answer, "The cure is %s.", cure->setting);
}

static void answer_with_problem(GPtrArray *answer, const struct report *report, const char *rss)
{
    const struct finding *first = &report->findings.items[0];
    if (analysis_is_post_mortem(report->analysis) && g_str_equal(first->id, "memory-limit"))
        return;
    if (!first->ledger) {
        sentences_add(answer, "%s", first->summary);
        sentences_add(answer, "%s.", rss);
    } else if (is_about_freed_memory(report, first)) {
        sentences_add(answer, "%s. %s %s %s that the program %s freed.", rss,
                      report->model->backend.name, is_now(report) ? "holds" : "held",
                      FIGURE(first->ledger->held_bytes), is_now(report) ? "has" : "had");
        rule_out_a_leak(answer, report);
    } else {
        sentences_add(answer, "%s. %s", rss, first->summary);
    }
    name_the_cure(answer, report);
    if (report->doubts->len)
        sentences_add(answer, "There may be more to it: %s.",
                      g_array_index(report->doubts, struct doubt, 0).reason);
}

// A warning's, or else the largest that the load has made, if that is much.
static const struct holding *telling_holding(const struct report *report)
{
    for (size_t i = 0; i < report_warnings(report); i++)
        if (report->findings.items[i].holding.bytes.value > 0)
            return &report->findings.items[i].holding;
    const GArray *subsystems = report->analysis->holders.subsystems;
    for (guint i = 0; report->analysis->end && i < subsystems->len; i++) {
        const struct holding *holding = &g_array_index(subsystems, struct holding, i);
        if (holding->subsystem->kind != SUBSYSTEM_FIXED &&
            finding_is_worth_memory(holding->bytes.value, (double)report->analysis->end->rss_bytes))
            return holding;
    }
    return NULL;
}

static void name_the_holder(GPtrArray *answer, const struct report *report)
{
    const struct holding *holding = telling_holding(report);
    if (!holding)
        return;
    g_autofree char *words = holding_in_words(holding),
                    *query = holding_query(report->model, holding);
    sentences_add(answer, "The program %s %s.",
                  report->model->state == TRACE_RUNNING ? "holds" : "held", words);
    if (query && report->health == HEALTH_PROBLEM)
        sentences_add(answer, "To find that connection: %s", query);
    if (holding->subsystem)
        sentences_add(answer, "To use less there, %s.", holding->subsystem->setting);
}

GPtrArray *answer_make(const struct report *report)
{
    GPtrArray *answer = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *rss = describe_rss(report);
    if (analysis_is_post_mortem(report->analysis))
        post_mortem_tell(answer, report->analysis);
    if (report->health == HEALTH_PROBLEM)
        answer_with_problem(answer, report, rss);
    else if (!model_is_traced(report->model))
        answer_untraced(answer, report, rss);
    else if (report->health == HEALTH_INCONCLUSIVE)
        answer_in_doubt(answer, report, rss);
    else
        answer_healthy(answer, report, rss);
    name_the_holder(answer, report);
    name_the_type(answer, report);
    if (report->model->children && report->health != HEALTH_PROBLEM)
        sentences_add(
            answer,
            "That leaves out its child processes, which `malltrace report --tree %d` includes.",
            report->model->visible_pid);
    return answer;
}
