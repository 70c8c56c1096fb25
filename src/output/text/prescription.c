#include "output/text/prescription.h"

#include "output/text/diagnosis.h"
#include "output/text/terminal.h"

enum { SETTING_COLUMNS = 64, SAVING_COLUMNS = 15 };

struct words text_saving(struct figure saved)
{
    struct words words = {""};
    if (figure_is_bound(saved))
        g_snprintf(words.text, sizeof words.text, "up to %s", BYTES(saved.value));
    else if (figure_is_observed(saved))
        g_strlcpy(words.text, saved.value < saved.error ? "little" : FIGURE(saved),
                  sizeof words.text);
    return words;
}

const char *text_saving_title(const struct analysis *analysis)
{
    return analysis_is_of_the_present(analysis) ? "saves now" : "saves at end";
}

static bool is_priced(const struct cure *cure)
{
    return figure_is_observed(cure->saves_now) || figure_is_observed(cure->saves_at_peak);
}

static void print_cure(FILE *out, const struct cure *cure)
{
    bool avoid = cure->kind == CURE_AVOID;
    terminal_print(out, avoid ? STYLE_PLAIN : STYLE_SETTING, "  %s%s", avoid ? "avoid " : "",
                   cure->setting);
    int gap = SETTING_COLUMNS - (int)strlen(cure->setting);
    if (is_priced(cure) && gap < 0) {
        fputc('\n', out);
        gap = SETTING_COLUMNS + 2;
    }
    if (is_priced(cure))
        terminal_print(out, STYLE_PLAIN, "%*s", gap + SAVING_COLUMNS,
                       text_saving(cure->saves_now).text);
    if (figure_is_observed(cure->saves_at_peak))
        terminal_print(out, STYLE_PLAIN, "%*s", SAVING_COLUMNS,
                       text_saving(cure->saves_at_peak).text);
    fputs("\n    ", out);
    terminal_wrapped(out, STYLE_PLAIN, 4, 4, cure->note);
}

static void print_restart(FILE *out, const struct prescription *prescription, bool is_traced)
{
    fputc('\n', out);
    terminal_line(out, STYLE_PLAIN, "  To restart with %s%s:",
                  prescription->applied == prescription->cures->pdata[0] ? "the first"
                                                                         : "the first variable",
                  is_traced ? ", and go on tracing" : "");
    for (guint i = 0; i < prescription->recipes->len; i++) {
        if (i > 0)
            terminal_line(out, STYLE_PLAIN, "  Or, if it is a service called UNIT:");
        diagnosis_text_recipe(out, &g_array_index(prescription->recipes, struct recipe, i));
    }
}

void text_prescription(FILE *out, const struct report *report)
{
    const GPtrArray *cures = report->prescription.cures;
    bool saves_bytes = false;
    for (guint i = 0; i < cures->len; i++)
        saves_bytes |= is_priced(cures->pdata[i]);
    if (saves_bytes)
        terminal_heading(out, "%-*s%*s%*s", SETTING_COLUMNS + 2, "WHAT TO DO", SAVING_COLUMNS,
                         text_saving_title(report->analysis), SAVING_COLUMNS, "at the peak");
    else if (cures->len)
        terminal_heading(out, "WHAT TO DO");
    for (guint i = 0; i < cures->len; i++)
        print_cure(out, cures->pdata[i]);
    if (report->prescription.applied)
        print_restart(out, &report->prescription, model_is_traced(report->model));
}
