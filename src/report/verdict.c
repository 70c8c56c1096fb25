#include "report/verdict.h"

#include "analysis/growth.h"

G_GNUC_PRINTF(2, 3) static void say(GPtrArray *sentences, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(sentences, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void append_state(GString *line, const struct model *model)
{
    struct words length = duration_in_words((double)model->duration_ns);
    int status = model->process.exit_status;
    if (model->state == TRACE_RUNNING)
        g_string_append_printf(line, "running for %s", length.text);
    else if (model->state == TRACE_UNFINISHED)
        g_string_append_printf(line, "did not finish (ran %s)", length.text);
    else if (model->state == TRACE_REPLACED)
        g_string_append_printf(line, "called exec after %s", length.text);
    else if (status)
        g_string_append_printf(line, "exited with status %d after %s", status, length.text);
    else
        g_string_append_printf(line, "exited after %s", length.text);
}

static void append_allocator(GString *line, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    const struct model_backend *backend = &model->backend;
    g_string_append_printf(line, ", allocator %s%s%s", backend->name ? backend->name : "unknown",
                           backend->version[0] ? " " : "", backend->version);
    if (backend->is_built_in)
        g_string_append(line, " (built in)");
    else if (analysis->arenas.count > 1 && !(model->layout && model->layout->arenas_are_heaps))
        g_string_append_printf(line, " (%zu arenas)", analysis->arenas.count);
    if (backend->beside)
        g_string_append_printf(line, " and %s (built in)", backend->beside);
}

char *verdict_headline(const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    unsigned threads = analysis->timeline.peak_threads;
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s (pid %u), ", model->process.name, model->process.pid);
    append_state(line, analysis->model);
    if (threads)
        g_string_append_printf(line, ", %s thread%s", COUNT(threads), PLURAL(threads));
    if (analysis->totals.observed || !model_is_traced(model))
        append_allocator(line, analysis);
    if (!model_is_traced(model))
        g_string_append(line, ", not traced");
    if (analysis->window.narrowed)
        g_string_append_printf(line, "; showing %s to %s", DURATION(analysis->window.from_ns),
                               DURATION(analysis->window.to_ns));
    return g_string_free(line, false);
}

static bool is_now(const struct analysis *analysis, const struct ledger *ledger)
{
    return ledger == analysis->last && analysis->model->state == TRACE_RUNNING &&
           !analysis->window.narrowed;
}

// "RSS is 547 MiB (peak 576 MiB) for 104 MiB in use", without a full stop.
static char *describe_rss(const struct analysis *analysis, const struct ledger *ledger)
{
    if (!ledger && figure_is_observed(analysis->totals.peak_live_bytes))
        return g_strdup_printf("RSS was not observed; bytes in use peaked at %s",
                               BYTES(analysis->totals.peak_live_bytes.value));
    if (!ledger)
        return g_strdup("RSS was not observed");
    double rss = (double)ledger->rss_bytes, peak = (double)analysis->timeline.peak_rss_bytes;
    bool is_peak = !is_now(analysis, ledger) && rss >= 0.97 * peak;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "RSS %s %s",
                    is_peak                    ? "peaked at"
                    : is_now(analysis, ledger) ? "is"
                                               : "was",
                    BYTES(is_peak ? fmax(rss, peak) : rss));
    if (rss < 0.97 * peak)
        g_string_append_printf(text, " (peak %s)", BYTES(peak));
    if (figure_is_observed(ledger->used_bytes))
        g_string_append_printf(text, " for %s in use", BYTES(ledger->used_bytes.value));
    return g_string_free(text, false);
}

static void answer_healthy(GPtrArray *answer, const struct report *report, const char *rss)
{
    const struct analysis *analysis = report->analysis;
    const struct ledger *ledger = report->ledger;
    if (!ledger || !figure_is_observed(ledger->held_bytes)) {
        say(answer, "No finding, but the heap could not be examined. %s.", rss);
        return;
    }
    if (analysis_has_blind_spot(analysis, "unseen_allocations")) {
        say(answer, "No finding, but some allocations were not seen. %s.", rss);
        return;
    }
    say(answer, "Nothing to fix. %s; %s %s %s that was freed.", rss, analysis->model->backend.name,
        is_now(analysis, ledger) ? "holds" : "held",
        ledger->held_bytes.value < 1024 ? "next to nothing" : FIGURE(ledger->held_bytes));
    if (!finding_is_worth_memory(ledger->held_bytes.value, (double)ledger->rss_bytes))
        say(answer, "Another allocator would not lower it by much.%s",
            analysis->sites.caller_count ? " To use less, shrink what is listed below." : "");
}

static void answer_untraced(GPtrArray *answer, const struct report *report, const char *rss)
{
    struct figure least = report->model->layout->least_free_bytes;
    if (finding_is_worth_memory(least.value, (double)report->ledger->rss_bytes))
        say(answer,
            "%s. At least %s of it, or %s, is memory that the program has freed and glibc holds. "
            "A trace says which setting gets it back.",
            rss, FIGURE(least), PERCENT(least.value, report->ledger->rss_bytes));
    else if (figure_is_observed(least))
        say(answer, "%s. Only %s of it was found on glibc's free lists.", rss, FIGURE(least));
    else
        say(answer, "%s. How much of it is in use takes a trace to tell.", rss);
}

static void rule_out_a_leak(GPtrArray *answer, const struct report *report)
{
    struct growth growth;
    const struct analysis *analysis = report->analysis;
    double most = 0;
    for (size_t i = 0; i < analysis->working_ledgers; i++)
        most = fmax(most, figure_or_zero(analysis->ledgers.items[i].used_bytes));
    if (analysis->totals.peak_live_bytes.value < 1.25 * most)
        most = fmax(most, analysis->totals.peak_live_bytes.value);
    if (report_finding(report, "live-growth") || report_finding(report, "bypassed"))
        return;
    if (most < 0.75 * (double)report->ledger->rss_bytes)
        say(answer, "That is not a leak: bytes in use never passed %s.", BYTES(most));
    else if (!growth_find(&analysis->timeline, &growth))
        say(answer, "That is not a leak: bytes in use are not growing.");
}

static void answer_with_finding(GPtrArray *answer, const struct report *report, const char *rss)
{
    const struct finding *first = &report->findings.items[0];
    const struct ledger *ledger = first->ledger;
    double held = ledger ? figure_or_zero(ledger->held_bytes) : 0;
    if (!ledger) {
        say(answer, "%s", first->summary);
        say(answer, "%s.", rss);
    } else if (held >= first->bytes_at_stake.value / 2 && held >= ledger->used_bytes.value / 4 &&
               !report_finding(report, "bypassed") && !report_finding(report, "huge-pages")) {
        say(answer, "%s. %s %s %s that the program %s freed.", rss,
            report->analysis->model->backend.name,
            is_now(report->analysis, ledger) ? "holds" : "held", FIGURE(ledger->held_bytes),
            is_now(report->analysis, ledger) ? "has" : "had");
        rule_out_a_leak(answer, report);
    } else {
        say(answer, "%s. %s", rss, first->summary);
    }
    const struct cure *cure =
        first->cures->len ? &g_array_index(first->cures, struct cure, 0) : NULL;
    if (cure && cure->kind == CURE_ENVIRONMENT && cure->bytes.value > 0)
        say(answer, "%s would save %s %s.", cure->setting,
            figure_is_bound(cure->bytes) ? "up to" : "about", BYTES(cure->bytes.value));
    else if (cure && cure->kind == CURE_ENVIRONMENT)
        say(answer, "The cure is %s.", cure->setting);
}

GPtrArray *verdict_answer(const struct report *report)
{
    GPtrArray *answer = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *rss = describe_rss(report->analysis, report->ledger);
    if (!model_is_traced(report->model))
        answer_untraced(answer, report, rss);
    else if (report->findings.count == 0)
        answer_healthy(answer, report, rss);
    else
        answer_with_finding(answer, report, rss);
    return answer;
}

static void tell_of_losses(GPtrArray *caveats, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    if (model->lost_events == 0)
        say(caveats, "No events were lost.");
    else if (analysis->model->is_full)
        say(caveats,
            "%s allocations and frees were lost from the full history. The totals are still exact.",
            COUNT(model->lost_events));
    else
        say(caveats,
            "%s of %s events were overwritten in the threads' rings. No figure here depends on "
            "them.",
            COUNT(model->lost_events), COUNT(model->ring_events));
}

GPtrArray *verdict_caveats(const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    GPtrArray *caveats = g_ptr_array_new_with_free_func(g_free);
    if (model->state == TRACE_UNFINISHED)
        say(caveats, "The process did not finish: it crashed or was killed, as by the OOM killer "
                     "(journalctl -k would say so). The trace is good up to that moment.");
    for (size_t i = 0; i < analysis->blind_spots->len; i++)
        say(caveats, "Not observed: %s.",
            g_array_index(analysis->blind_spots, struct blind_spot, i).reason);
    if (model->cut_bytes)
        say(caveats,
            "The last %s of the file, which a collector was writing, are cut short and were left "
            "out.",
            BYTES(model->cut_bytes));
    if (model->process.forked)
        say(caveats,
            "This is a fork child of pid %u: its RSS and bytes in use include what it inherited.",
            model->process.parent_pid);
    if (analysis->window.narrowed)
        say(caveats,
            "The window narrows RSS, the ledger, who uses it and the findings. Totals, size "
            "classes, lifetimes and the peaks of sites and arenas are kept for the whole run "
            "only.");
    if (analysis->window.from_ns - analysis->timeline.first_reading_ns > 100000000)
        say(caveats, "The window opens with the last measurement before it, from %s.",
            DURATION(analysis->timeline.first_reading_ns));
    if (!model_is_traced(model))
        return caveats;
    tell_of_losses(caveats, analysis);
    if (analysis->timeline.duration_ns < 3600e9 && model->state != TRACE_EXITED)
        say(caveats,
            "Only %s were observed. This says nothing about loads that did not run in that time.",
            DURATION(analysis->timeline.duration_ns));
    return caveats;
}
