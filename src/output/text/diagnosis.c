#include "output/text/diagnosis.h"

#include "output/text/terminal.h"
#include "words/units.h"

enum { INDENT = 2 };

static char *verdict(const struct diagnosis *diagnosis)
{
    const struct start *start = diagnosis->start;
    unsigned count = diagnosis->problems;
    g_autofree char *subject = start->unit
                                   ? g_strdup_printf("%s in %s", start->name, start->unit->name)
                                   : g_strdup(start->name);
    if (diagnosis->trace_path && count == 0)
        return g_strdup_printf("%s is being traced, into %s.", subject, diagnosis->trace_path);
    if (diagnosis->trace_path)
        return g_strdup_printf("%s is being traced, into %s, with %u problem%s.", subject,
                               diagnosis->trace_path, count, PLURAL(count));
    if (start->process && count == 0)
        return g_strdup_printf("%s is not being traced. Nothing stands in the way.", subject);
    if (start->process && diagnosis->recipe.kind != RECIPE_NONE)
        return g_strdup_printf("%s is not being traced: %u problem%s.", subject, count,
                               PLURAL(count));
    if (count == 0)
        return g_strdup_printf("Nothing stands in the way of tracing %s.", subject);
    if (diagnosis->recipe.kind == RECIPE_NONE)
        return g_strdup_printf("%s cannot be traced.", subject);
    return g_strdup_printf("A plain preload would not do for %s: %u problem%s%s.", subject, count,
                           PLURAL(count),
                           diagnosis->recipe.cures_all ? ", cured by the lines below" : "");
}

static void print_indented(FILE *out, enum style style, const char *text)
{
    terminal_print(out, STYLE_PLAIN, "%*s", INDENT, "");
    terminal_wrapped(out, style, INDENT, INDENT, text);
}

static void print_remark(FILE *out, const struct remark *remark)
{
    (void)fputc('\n', out);
    terminal_line(out, remark->severity == SEVERITY_PROBLEM ? STYLE_BAD : STYLE_HEADING, "%s: %s",
                  severity_name(remark->severity), remark->id);
    print_indented(out, STYLE_PLAIN, remark->text);
    if (remark->cure)
        print_indented(out, STYLE_SETTING, remark->cure);
}

// The lines are never wrapped, so that they can be pasted.
void diagnosis_text_recipe(FILE *out, const struct recipe *recipe)
{
    if (recipe->file)
        terminal_line(out, STYLE_PLAIN, "  Add to %s:", recipe->file);
    for (guint i = 0; i < recipe->lines->len; i++)
        terminal_line(out, STYLE_SETTING, "    %s", (const char *)recipe->lines->pdata[i]);
    if (recipe->then) {
        terminal_line(out, STYLE_PLAIN, "  Then run:");
        terminal_line(out, STYLE_SETTING, "    %s", recipe->then);
    }
}

void diagnosis_text_steps(FILE *out, const struct diagnosis *diagnosis)
{
    for (guint i = 0; i < diagnosis->remarks->len; i++)
        print_remark(out, &g_array_index(diagnosis->remarks, struct remark, i));
    const struct recipe *recipe = &diagnosis->recipe;
    if (recipe->kind == RECIPE_NONE)
        return;
    terminal_heading(out, recipe->cures_all ? "TO TRACE THE NEXT START"
                                            : "TO TRACE THE NEXT START, once that is mended");
    diagnosis_text_recipe(out, recipe);
    terminal_line(out, STYLE_PLAIN, "  The trace will be in %s.", recipe->directory);
}

void diagnosis_text(FILE *out, const struct diagnosis *diagnosis)
{
    g_autofree char *text = verdict(diagnosis);
    terminal_wrapped(out, diagnosis->problems ? STYLE_BAD : STYLE_GOOD, 0, 0, text);
    diagnosis_text_steps(out, diagnosis);
}
