#include "output/text/findings.h"

#include "output/text/terminal.h"

enum { ROW_INDENT = 14 };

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

void text_finding(FILE *out, const struct finding *finding, size_t number)
{
    g_autofree char *title = g_strdup_printf("%zu %s (%s): ", number, finding->id,
                                             finding_severity_name(finding->severity));
    terminal_print(out, finding->severity > FINDING_NOTE ? STYLE_BAD : STYLE_HEADING, "%s", title);
    terminal_wrapped(out, STYLE_PLAIN, (int)strlen(title), 2, finding->summary);
    print_evidence(out, finding->evidence);
}

void text_findings(FILE *out, const struct report *report)
{
    if (report->findings.count)
        terminal_heading(out, report->health == HEALTH_HEALTHY ? "NOTES" : "WHY");
    for (size_t i = 0; i < report->findings.count; i++)
        text_finding(out, &report->findings.items[i], i + 1);
}
