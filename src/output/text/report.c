#include "output/text/report.h"

#include "output/text/blocks.h"
#include "output/text/diagnosis.h"
#include "output/text/findings.h"
#include "output/text/histograms.h"
#include "output/text/holders.h"
#include "output/text/kernel.h"
#include "output/text/ledger.h"
#include "output/text/mappings.h"
#include "output/text/prescription.h"
#include "output/text/sites.h"
#include "output/text/terminal.h"
#include "output/text/timeline.h"

enum style text_health_style(enum health health)
{
    static const enum style styles[] = {[HEALTH_HEALTHY] = STYLE_GOOD,
                                        [HEALTH_INCONCLUSIVE] = STYLE_HEADING,
                                        [HEALTH_PROBLEM] = STYLE_BAD};
    return styles[health];
}

void text_verdict(FILE *out, const char *headline, const GPtrArray *verdict, enum health health)
{
    terminal_wrapped(out, STYLE_PLAIN, 0, 2, headline);
    fputc('\n', out);
    for (unsigned i = 0; i < verdict->len; i++)
        terminal_wrapped(out, i ? STYLE_PLAIN : text_health_style(health), 0, 0, verdict->pdata[i]);
}

void text_point_to_brief(FILE *out)
{
    fputc('\n', out);
    terminal_line(out, STYLE_FAINT, "The answer is at the top. With --brief it fits one screen.");
}

static void print_checks(FILE *out, const struct report *report)
{
    enum { TEXT_COLUMN = 14 };
    if (report->checks->len)
        terminal_heading(out, "CHECKED");
    for (unsigned i = 0; i < report->checks->len; i++) {
        const struct check *check = &g_array_index(report->checks, struct check, i);
        terminal_print(out, STYLE_PLAIN, "  %-*s", TEXT_COLUMN - 2, check->topic);
        terminal_wrapped(out, STYLE_PLAIN, TEXT_COLUMN, TEXT_COLUMN, check->text);
    }
}

static void print_caveats(FILE *out, const struct report *report)
{
    fputc('\n', out);
    for (unsigned i = 0; i < report->caveats->len; i++)
        terminal_wrapped(out, STYLE_PLAIN, 0, 2, report->caveats->pdata[i]);
    terminal_line(
        out, STYLE_FAINT,
        "~ marks an estimate, +/- the range that holds it 19 times in 20, and < an upper bound.");
    terminal_line(out, STYLE_FAINT,
                  "\"In use\" counts resident bytes. \"Allocated\" also counts those that were "
                  "never touched.");
}

static void print_rest_of_a_look(FILE *out, const struct report *report)
{
    text_block_types(out, report->analysis);
    text_block_sizes(out, report->analysis);
    print_checks(out, report);
    print_caveats(out, report);
    text_arenas(out, report->analysis);
    if (report->next_start)
        diagnosis_text_steps(out, report->next_start);
}

void text_report(FILE *out, const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    text_verdict(out, report->headline, report->verdict, report->health);
    text_ledger(out, report);
    text_findings(out, report);
    text_prescription(out, report);
    if (!model_is_traced(report->model)) {
        print_rest_of_a_look(out, report);
        text_point_to_brief(out);
        return;
    }
    text_window_changes(out, analysis);
    text_holders(out, analysis);
    text_callers(out, analysis);
    text_mappings(out, report);
    print_checks(out, report);
    print_caveats(out, report);
    text_timeline(out, analysis);
    if (report_finding(report, "allocator-retention"))
        text_arenas(out, analysis);
    text_size_classes(out, analysis);
    text_lifetimes(out, analysis);
    text_kernel(out, analysis);
    text_point_to_brief(out);
}
