#include "output/text/findings.h"

#include "output/text/terminal.h"

enum { SETTING_COLUMNS = 64, ROW_INDENT = 14 };

// Sentences run on as one paragraph, up to a row of a list.
static void print_evidence(FILE *out, const GPtrArray *evidence)
{
    g_autoptr(GString) paragraph = g_string_new(NULL);
    for (unsigned i = 0; i <= evidence->len; i++) {
        const char *line = i < evidence->len ? evidence->pdata[i] : NULL;
        if (line && line[0] != ' ') {
            g_string_append_printf(paragraph, "%s%s", paragraph->len ? " " : "", line);
            continue;
        }
        if (paragraph->len) {
            fputs("  ", out);
            terminal_wrapped(out, STYLE_PLAIN, 2, 2, paragraph->str);
            g_string_truncate(paragraph, 0);
        }
        if (line) {
            fputs("  ", out);
            terminal_wrapped(out, STYLE_PLAIN, 2, ROW_INDENT, line);
        }
    }
}

void text_findings(FILE *out, const struct report *report)
{
    if (report->findings.count)
        terminal_heading(out, report->health == HEALTH_HEALTHY ? "NOTES" : "WHY");
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = &report->findings.items[i];
        g_autofree char *title = g_strdup_printf("%zu %s (%s): ", i + 1, finding->id,
                                                 finding_severity_name(finding->severity));
        terminal_print(out, finding->severity > FINDING_NOTE ? STYLE_BAD : STYLE_HEADING, "%s",
                       title);
        terminal_wrapped(out, STYLE_PLAIN, (int)strlen(title), 2, finding->summary);
        print_evidence(out, finding->evidence);
    }
}

static bool was_given_before(const struct report *report, const struct cure *cure)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        const GArray *cures = report->findings.items[i].cures;
        for (unsigned j = 0; j < cures->len; j++)
            if (g_str_equal(g_array_index(cures, struct cure, j).setting, cure->setting))
                return &g_array_index(cures, struct cure, j) != cure;
    }
    return false;
}

static void print_cure(FILE *out, const struct cure *cure, size_t number, bool numbered)
{
    bool avoid = cure->kind == CURE_AVOID;
    g_autofree char *mark = numbered ? g_strdup_printf("%zu", number) : g_strdup(" ");
    terminal_print(out, STYLE_PLAIN, "%s %s", mark, avoid ? "avoid " : "");
    if (figure_is_observed(cure->bytes)) {
        terminal_print(out, STYLE_SETTING, "%-*s", SETTING_COLUMNS, cure->setting);
        terminal_line(out, STYLE_PLAIN, " %9s", FIGURE(cure->bytes));
    } else {
        terminal_line(out, avoid ? STYLE_PLAIN : STYLE_SETTING, "%s", cure->setting);
    }
    fputs("    ", out);
    terminal_wrapped(out, STYLE_PLAIN, 4, 4, cure->note);
}

static void print_how_to_set(FILE *out, const struct cure *cure)
{
    fputs("  ", out);
    terminal_wrapped(
        out, STYLE_PLAIN, 2, 2,
        "A variable takes a restart. For a service: systemctl edit UNIT, then under [Service]:");
    terminal_line(out, STYLE_SETTING, "    Environment=%s", cure->setting);
}

void text_cures(FILE *out, const struct report *report)
{
    const struct cure *first_variable = NULL;
    bool saves_bytes = false;
    for (size_t i = 0; i < report->findings.count; i++)
        saves_bytes = saves_bytes || report->findings.items[i].ledger;
    if (report->findings.count)
        terminal_heading(out, "%-*s %9s", SETTING_COLUMNS + 2, "WHAT TO DO",
                         saves_bytes ? "saves" : "");
    for (size_t i = 0; i < report->findings.count; i++) {
        const GArray *cures = report->findings.items[i].cures;
        for (unsigned j = 0; j < cures->len && !report->findings.items[i].is_over; j++) {
            const struct cure *cure = &g_array_index(cures, struct cure, j);
            if (!was_given_before(report, cure))
                print_cure(out, cure, i + 1, report->findings.count > 1);
            if (!first_variable && cure->kind == CURE_ENVIRONMENT)
                first_variable = cure;
        }
    }
    if (first_variable)
        print_how_to_set(out, first_variable);
}
