#include "output/text/diff.h"

#include "output/text/terminal.h"

enum { LABEL_COLUMNS = 46, CALLERS_SHOWN = 10 };

static struct words in_words(enum measure_unit unit, struct figure figure)
{
    return unit == UNIT_BYTES ? figure_in_words(figure)
           : unit == UNIT_NS  ? duration_in_words(figure.value)
                              : count_in_words(figure.value);
}

static void print_change(FILE *out, const struct change *change)
{
    struct figure by = change_difference(change);
    fputs("  ", out);
    terminal_cell(out, STYLE_PLAIN, LABEL_COLUMNS, change->label);
    terminal_print(out, STYLE_PLAIN, " %13s %13s", in_words(change->unit, change->before).text,
                   in_words(change->unit, change->after).text);
    if (!change_is_real(change)) {
        terminal_line(out, STYLE_FAINT, " %14s",
                      by.value != 0 && !isnan(by.value) ? "within error" : "");
        return;
    }
    g_autofree char *size = g_strconcat(
        by.value < 0 ? "-" : "+", in_words(change->unit, figure_exact(fabs(by.value))).text, NULL);
    bool has_ratio = fabs(by.value) < 10 * change->before.value;
    terminal_line(out, STYLE_PLAIN, " %14s %6s", size,
                  has_ratio ? PERCENT(by.value, change->before.value) : "");
}

static void print_table(FILE *out, const char *title, const GArray *changes, bool only_real,
                        unsigned most)
{
    unsigned shown = 0;
    for (unsigned i = 0; i < changes->len && shown < most; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        bool is_unknown = isnan(change->before.value) && isnan(change->after.value);
        if (only_real ? !change_is_real(change)
                      : is_unknown || (change->before.value == 0 && change->after.value == 0))
            continue;
        if (shown++ == 0)
            terminal_heading(out, "%-*s %13s %13s %14s", LABEL_COLUMNS + 2, title, "A", "B",
                             "change");
        print_change(out, change);
    }
}

static void print_findings(FILE *out, const GArray *findings)
{
    if (findings->len)
        terminal_heading(out, "%-*s %13s %13s", LABEL_COLUMNS + 2, "FINDINGS, AND WHAT IS AT STAKE",
                         "A", "B");
    for (unsigned i = 0; i < findings->len; i++) {
        const struct finding_change *change = &g_array_index(findings, struct finding_change, i);
        const struct finding *sides[] = {change->before, change->after};
        enum finding_severity was = (change->before ? change->before : change->after)->severity;
        enum finding_severity is = change->after ? change->after->severity : was;
        g_autofree char *label =
            g_strdup_printf("%s (%s%s%s)", change->id, finding_severity_name(was),
                            is != was ? ", then " : "", is != was ? finding_severity_name(is) : "");
        terminal_print(out,
                       !change->after      ? (change->is_unconfirmed ? STYLE_PLAIN : STYLE_GOOD)
                       : is > FINDING_NOTE ? STYLE_BAD
                                           : STYLE_PLAIN,
                       "  %-*s", LABEL_COLUMNS, label);
        for (size_t side = 0; side < G_N_ELEMENTS(sides); side++)
            terminal_print(out, STYLE_PLAIN, " %13s",
                           !sides[side]          ? "none"
                           : sides[side]->ledger ? FIGURE(sides[side]->bytes_at_stake)
                                                 : DURATION(sides[side]->ns_at_stake.value));
        fputc('\n', out);
    }
}

void text_diff(FILE *out, const struct diff *diff)
{
    fputs("A: ", out);
    terminal_wrapped(out, STYLE_PLAIN, 3, 3, diff->before->headline);
    fputs("B: ", out);
    terminal_wrapped(out, STYLE_PLAIN, 3, 3, diff->after->headline);
    fputc('\n', out);
    terminal_wrapped(out, STYLE_HEADING, 0, 0, diff->verdict);
    if (diff->settings->len)
        terminal_heading(out, "SETTINGS");
    for (unsigned i = 0; i < diff->settings->len; i++) {
        const char *line = diff->settings->pdata[i];
        terminal_line(out, STYLE_SETTING, "  only in %c: %s", line[0] == '-' ? 'A' : 'B', line + 1);
    }
    print_findings(out, diff->findings);
    print_table(out,
                diff->is_of_ends        ? "WHERE THE RSS IS"
                : diff->leads_with_ends ? "WHERE THE RSS IS, AT THE END"
                                        : "WHERE THE RSS IS, AT THE PEAK",
                diff->leads_with_ends ? diff->ledger_at_end : diff->ledger, false, G_MAXUINT);
    print_table(out,
                diff->is_one_run || diff->is_of_ends ? "WHO HOLDS IT" : "WHO HELD IT AT THE PEAK",
                diff->callers, true, CALLERS_SHOWN);
    print_table(out, "THE RUNS", diff->figures, false, G_MAXUINT);
}
