#include "output/export/folded.h"

#include "output/text/terminal.h"

#include <string.h>

static char *fold(struct symbol_list stack)
{
    GString *line = g_string_new(stack.count ? NULL : "(no stack)");
    for (size_t i = stack.count; i-- > 0;) {
        g_autofree char *label = terminal_escape(stack.items[i].label);
        g_string_append(line, g_strdelimit(label, ";", ':'));
        if (i > 0)
            g_string_append_c(line, ';');
    }
    return g_string_free(line, false);
}

static int by_text(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return strcmp(a, b);
}

static gboolean write_line(void *stack, void *bytes, void *out)
{
    fprintf(out, "%s %.0f\n", (const char *)stack, *(const double *)bytes);
    return false;
}

void folded_write(FILE *out, const struct analysis *analysis, const struct site_measure *measure)
{
    // Sites that differ only in their lines fold into one.
    g_autoptr(GTree) lines = g_tree_new_full(by_text, NULL, g_free, g_free);
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct site *site = &analysis->sites.items[i];
        double bytes = round(figure_or_zero(site_measure_of(measure, &site->usage)));
        if (bytes <= 0)
            continue;
        g_autofree char *stack = fold(symbols_of_site(analysis->model->symbols, site->index));
        double *sum = g_tree_lookup(lines, stack);
        if (!sum) {
            sum = g_new0(double, 1);
            g_tree_insert(lines, g_steal_pointer(&stack), sum);
        }
        *sum += bytes;
    }
    g_tree_foreach(lines, write_line, out);
}
