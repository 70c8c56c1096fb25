#include "report/verdict.h"

#include "analysis/growth.h"

G_GNUC_PRINTF(2, 3) static void say(GPtrArray *sentences, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(sentences, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void append_state(GString *line, const struct trace *trace)
{
    struct words length = duration_in_words((double)trace->duration_ns);
    int status = trace->header.process.exit_status;
    if (trace->state == TRACE_RUNNING)
        g_string_append_printf(line, "running for %s", length.text);
    else if (trace->state == TRACE_UNFINISHED)
        g_string_append_printf(line, "did not finish (ran %s)", length.text);
    else if (trace->state == TRACE_REPLACED)
        g_string_append_printf(line, "called exec after %s", length.text);
    else if (status)
        g_string_append_printf(line, "exited with status %d after %s", status, length.text);
    else
        g_string_append_printf(line, "exited after %s", length.text);
}

char *verdict_headline(const struct analysis *analysis)
{
    const struct wire_header *header = &analysis->trace->header;
    unsigned threads = analysis->timeline.peak_threads;
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s (pid %u), ", header->process.name, header->process.pid);
    append_state(line, analysis->trace);
    if (threads)
        g_string_append_printf(line, ", %s thread%s", COUNT(threads), PLURAL(threads));
    if (analysis->totals.observed)
        g_string_append_printf(line, ", allocator %s%s%s", analysis->backend_name,
                               header->backend.version[0] ? " " : "", header->backend.version);
    if (analysis->arenas.count > 1)
        g_string_append_printf(line, " (%zu arenas)", analysis->arenas.count);
    if (analysis->window.narrowed)
        g_string_append_printf(line, "; showing %s to %s", DURATION(analysis->window.from_ns),
                               DURATION(analysis->window.to_ns));
    return g_string_free(line, false);
}

static bool is_now(const struct analysis *analysis, const struct ledger *ledger)
{
    return ledger == analysis->last && analysis->trace->state == TRACE_RUNNING &&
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
    say(answer, "Nothing to fix. %s; %s %s %s that was freed.", rss, analysis->backend_name,
        is_now(analysis, ledger) ? "holds" : "held",
        ledger->held_bytes.value < 1024 ? "next to nothing" : FIGURE(ledger->held_bytes));
    if (!finding_is_worth_memory(ledger->held_bytes.value, (double)ledger->rss_bytes))
        say(answer, "Another allocator would not lower it by much.%s",
            analysis->sites.caller_count ? " To use less, shrink what is listed below." : "");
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
        say(answer, "%s. %s %s %s that the program %s freed.", rss, report->analysis->backend_name,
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
    if (report->findings.count == 0)
        answer_healthy(answer, report, rss);
    else
        answer_with_finding(answer, report, rss);
    return answer;
}

static void tell_of_losses(GPtrArray *caveats, const struct analysis *analysis)
{
    const struct totals *totals = &analysis->totals;
    if (totals->lost_events == 0)
        say(caveats, "No events were lost.");
    else if (trace_is_full(analysis->trace))
        say(caveats,
            "%s allocations and frees were lost from the full history. The totals are still exact.",
            COUNT(totals->lost_events));
    else
        say(caveats,
            "%s of %s events were overwritten in the threads' rings. No figure here depends on "
            "them.",
            COUNT(totals->lost_events), COUNT(totals->ring_events));
}

GPtrArray *verdict_caveats(const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    GPtrArray *caveats = g_ptr_array_new_with_free_func(g_free);
    if (trace->state == TRACE_UNFINISHED)
        say(caveats, "The process did not finish: it crashed or was killed, as by the OOM killer "
                     "(journalctl -k would say so). The trace is good up to that moment.");
    for (size_t i = 0; i < analysis->blind_spots.count; i++)
        say(caveats, "Not observed: %s.", analysis->blind_spots.items[i].reason);
    if (trace->cut_bytes)
        say(caveats,
            "The last %s of the file, which a collector was writing, are cut short and were left "
            "out.",
            BYTES(trace->cut_bytes));
    if (trace->header.process.forked)
        say(caveats,
            "This is a fork child of pid %u: its RSS and bytes in use include what it inherited.",
            trace->header.process.parent_pid);
    if (analysis->window.narrowed)
        say(caveats,
            "The window narrows RSS, the ledger, who uses it and the findings. Totals, size "
            "classes, lifetimes and the peaks of sites and arenas are kept for the whole run "
            "only.");
    if (analysis->window.from_ns - analysis->timeline.first_reading_ns > 100000000)
        say(caveats, "The window opens with the last measurement before it, from %s.",
            DURATION(analysis->timeline.first_reading_ns));
    tell_of_losses(caveats, analysis);
    if (analysis->timeline.duration_ns < 3600e9 && trace->state != TRACE_EXITED)
        say(caveats,
            "Only %s were observed. This says nothing about loads that did not run in that time.",
            DURATION(analysis->timeline.duration_ns));
    return caveats;
}
