#include "output/text/mappings.h"

#include "analysis/mapping_callers.h"
#include "output/text/terminal.h"

enum { ROWS = 4, LABEL_COLUMNS = 62 };

// Of RSS. Every program has a few small mappings.
#define LEAST_SHARE 0.02

void text_mappings(FILE *out, const struct report *report)
{
    g_autoptr(GArray) mappings = mappings_at(report->ledger);
    g_autoptr(GArray) callers = mapping_callers(report->model, mappings);
    for (unsigned i = 0; i < MIN(callers->len, ROWS); i++) {
        const struct mapping_caller *caller = &g_array_index(callers, struct mapping_caller, i);
        const struct mapping *sum = &caller->sum;
        if (sum->resident_bytes.value < LEAST_SHARE * (double)report->ledger->rss_bytes)
            break;
        if (i == 0)
            terminal_heading(out, "%-*s %9s  %s", LABEL_COLUMNS + 2, "WHO MAPPED IT", "resident",
                             "mapped");
        fputs("  ", out);
        // A pool's name says all, and must not be cut to make room for its functions.
        g_autofree char *label =
            g_strndup(caller->label, strcspn(caller->label, caller->is_pool ? ":" : ""));
        terminal_cell(out, STYLE_PLAIN, LABEL_COLUMNS, label);
        terminal_print(out, STYLE_PLAIN, " %9s  ", FIGURE(sum->resident_bytes));
        if (wire_mapping_owner(sum->kind) == WIRE_OWNER_STACK)
            terminal_line(out, STYLE_PLAIN, "%s stack%s", COUNT(sum->ranges), PLURAL(sum->ranges));
        else
            terminal_line(out, STYLE_PLAIN, "%s%s", BYTES(sum->mapped_bytes),
                          sum->kind == WIRE_MAPPING_SHARED ? ", shared" : "");
    }
}
