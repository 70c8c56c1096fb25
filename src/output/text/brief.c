#include "output/text/brief.h"

#include "analysis/top_callers.h"
#include "output/text/prescription.h"
#include "output/text/report.h"
#include "output/text/sheet.h"

// Of a screen's 24, one row is the prompt's, and two are for the next command.
enum { ROWS = 21, PROCESSES_SHOWN = 8 };

// What is kept when not all fits.
enum rank {
    RANK_ANSWER,
    RANK_FIRST_CURE,
    RANK_FIRST_FINDING,
    RANK_VERDICT,
    RANK_SECOND_CURE,
    RANK_WARNING,
    RANK_HOLDER,
    RANK_LEDGER,
    RANK_CURE,
    RANK_NOTE,
    RANK_DETAIL,
};

// `repeated` is a cure that has a row of its own, or NULL.
static void add_verdict(Sheet *sheet, const char *headline, const GPtrArray *verdict,
                        enum health health, const struct cure *repeated)
{
    sheet_add(sheet, (struct paragraph){RANK_ANSWER, .hang = 2}, "%s", headline);
    sheet_section(sheet, NULL, NULL);
    for (unsigned i = 0; i < verdict->len; i++) {
        struct paragraph paragraph = {.rank = i ? RANK_VERDICT : RANK_ANSWER,
                                      .style = i ? STYLE_PLAIN : text_health_style(health)};
        if (i == 0 || !repeated || !strstr(verdict->pdata[i], repeated->setting))
            sheet_add(sheet, paragraph, "%s", (const char *)verdict->pdata[i]);
    }
}

static void add_finding(Sheet *sheet, const struct finding *finding, bool is_first,
                        const GPtrArray *verdict)
{
    enum rank rank = finding->severity == FINDING_NOTE ? RANK_NOTE
                     : is_first                        ? RANK_FIRST_FINDING
                                                       : RANK_WARNING;
    bool is_told = false;
    for (unsigned i = 0; i < verdict->len; i++)
        is_told |= strstr(verdict->pdata[i], finding->summary) != NULL;
    sheet_add(sheet, (struct paragraph){rank, .indent = 2, .hang = 2}, "%s (%s): %s", finding->id,
              finding_severity_name(finding->severity), is_told ? "as above." : finding->summary);
    // A sentence that ends in a colon opens a list.
    if (is_first && finding->evidence->len && !g_str_has_suffix(finding->evidence->pdata[0], ":"))
        sheet_add(sheet, (struct paragraph){RANK_DETAIL, .indent = 4}, "%s",
                  (const char *)finding->evidence->pdata[0]);
}

static void open_findings(Sheet *sheet, enum health health, size_t count)
{
    g_autofree char *total = g_strdup_printf("%zu finding%s in all", count, PLURAL(count));
    sheet_section(sheet, health == HEALTH_HEALTHY ? "NOTES" : "WHY", count > 1 ? total : NULL);
}

// There is seldom room for its note, so its row says what it costs.
static void add_cure(Sheet *sheet, const struct cure *cure, unsigned index, struct figure saved)
{
    enum rank rank = index == 0 ? RANK_FIRST_CURE : index == 1 ? RANK_SECOND_CURE : RANK_CURE;
    const char *cost = cure_cost_in_words(cure);
    struct words saving = text_saving(saved);
    sheet_add(sheet, (struct paragraph){rank, STYLE_SETTING, 2, 2, saving.text}, "%s%s%s%s",
              cure->setting, cost ? "  (" : "", cost ? cost : "", cost ? ")" : "");
    if (index == 0)
        sheet_add(sheet, (struct paragraph){RANK_DETAIL, .indent = 4}, "%s", cure->note);
}

static void add_cures(Sheet *sheet, const struct report *report)
{
    const GPtrArray *cures = report->prescription.cures;
    double now = 0, at_peak = 0;
    for (guint i = 0; i < cures->len; i++) {
        const struct cure *cure = cures->pdata[i];
        now = fmax(now, cure->saves_now.value);
        at_peak = fmax(at_peak, cure->saves_at_peak.value);
    }
    // The savings are of the moment that the verdict is about, if that has any.
    bool is_of_peak = report->ledger != report->analysis->end && at_peak > 0;
    const char *when = is_of_peak ? "saves at the peak" : text_saving_title(report->analysis);
    sheet_section(sheet, "WHAT TO DO", is_of_peak || now > 0 ? when : NULL);
    for (guint i = 0; i < cures->len; i++) {
        const struct cure *cure = cures->pdata[i];
        if (cure->kind != CURE_AVOID)
            add_cure(sheet, cure, i, is_of_peak ? cure->saves_at_peak : cure->saves_now);
    }
}

// The rows that the verdict's two figures leave out.
static void add_rest_of_rss(Sheet *sheet, const struct ledger *ledger)
{
    g_autoptr(GString) rest = g_string_new(NULL);
    for (enum ledger_row row = 0; ledger && row < LEDGER_ROWS; row++)
        if (ledger_group_of(row) == LEDGER_REST &&
            ledger->rows[row].value >= (double)ledger->rss_bytes / 20)
            g_string_append_printf(rest, "%s%s %s", rest->len ? "; " : "",
                                   FIGURE(ledger->rows[row]), ledger_row_text(row));
    if (ledger && rest->len && figure_is_observed(ledger->in_use_bytes))
        sheet_add(sheet, (struct paragraph){.rank = RANK_LEDGER}, "Also in RSS: %s.", rest->str);
}

static void add_holders(Sheet *sheet, const struct analysis *analysis)
{
    if (analysis->timeline.teardown_ns != UINT64_MAX)
        return;
    struct top_callers callers = top_callers_now(analysis);
    sheet_section(sheet,
                  analysis->model->state == TRACE_RUNNING ? "WHO HOLDS IT NOW"
                                                          : "WHO HELD IT AT THE END",
                  "allocated");
    // A subsystem means more to an operator than the function that stands for it.
    const GArray *subsystems = analysis->holders.subsystems;
    guint named = 0;
    for (; named < MIN(subsystems->len, callers.count); named++) {
        const struct holding *holding = &g_array_index(subsystems, struct holding, named);
        if (holding->bytes.value < callers.items[named].bytes * 3 / 4)
            break;
        struct words bytes = figure_in_words(holding->bytes);
        sheet_add(
            sheet,
            (struct paragraph){named ? RANK_NOTE : RANK_HOLDER, STYLE_PLAIN, 2, 2, bytes.text},
            "%s", holding->subsystem->name);
    }
    for (size_t i = 0; !named && i < callers.count; i++) {
        const struct top_caller *top = &callers.items[i];
        g_autofree char *bytes = g_strconcat("~", BYTES(top->bytes), NULL);
        sheet_add(sheet, (struct paragraph){i ? RANK_NOTE : RANK_HOLDER, STYLE_PLAIN, 2, 2, bytes},
                  "%s%s%s", top->caller, top->via ? " via " : "", top->via ? top->via : "");
    }
}

void text_brief(FILE *out, const struct report *report)
{
    g_autoptr(Sheet) sheet = sheet_new();
    add_verdict(sheet, report->headline, report->verdict, report->health,
                prescription_headline(&report->prescription));
    add_rest_of_rss(sheet, report->ledger);
    open_findings(sheet, report->health, report->findings.count);
    for (size_t i = 0; i < report->findings.count; i++)
        add_finding(sheet, &report->findings.items[i], i == 0, report->verdict);
    add_cures(sheet, report);
    add_holders(sheet, report->analysis);
    sheet_print(out, sheet, ROWS);
}

static void add_processes(Sheet *sheet, const struct service *service)
{
    sheet_section(sheet, "LARGEST PROCESSES", "private");
    for (size_t i = 0; i < MIN(service->processes.count, PROCESSES_SHOWN); i++) {
        const struct member *member = service->processes.items[i].member;
        g_autofree char *title = terminal_shortened(
            member->title, SHEET_COLUMNS - (int)strlen("  4194304  not observed "));
        struct words bytes = bytes_in_words(member->private_bytes);
        sheet_add(
            sheet,
            (struct paragraph){i < 3 ? RANK_HOLDER : RANK_NOTE, STYLE_PLAIN, 2, 2, bytes.text},
            "%d %s", member->pid, title);
    }
}

void text_service_brief(FILE *out, const struct service *service)
{
    const struct merged_finding *merged = (struct merged_finding *)service->findings->data;
    g_autoptr(Sheet) sheet = sheet_new();
    add_verdict(sheet, service->headline, service->verdict, service->health, NULL);
    open_findings(sheet, service->health, service->findings->len);
    for (guint i = 0; i < service->findings->len; i++)
        add_finding(sheet, merged[i].worst, i == 0, service->verdict);
    sheet_section(sheet, "WHAT TO DO", NULL);
    g_autoptr(GPtrArray) cures = service_cures(service);
    for (guint i = 0; i < cures->len; i++)
        add_cure(sheet, cures->pdata[i], i, NOT_OBSERVED);
    add_processes(sheet, service);
    sheet_print(out, sheet, ROWS);
}
