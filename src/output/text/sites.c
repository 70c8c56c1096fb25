#include "output/text/sites.h"

#include "analysis/callers.h"
#include "analysis/top_callers.h"
#include "output/text/terminal.h"

enum { CALLERS_SHOWN = 6, LABEL_COLUMNS = 62 };

static void print_routes(FILE *out, const struct caller *caller, double bytes)
{
    for (size_t i = 0; i < caller->route_count; i++) {
        const struct route *route = &caller->routes[i];
        if (!route->label || route->bytes < bytes / 5)
            continue;
        terminal_print(out, STYLE_FAINT, "    via ");
        if (route->bytes >= 0.995 * bytes) {
            terminal_line(out, STYLE_FAINT, "%s", route->label);
            continue;
        }
        terminal_cell(out, STYLE_FAINT, LABEL_COLUMNS - 6, route->label);
        terminal_line(out, STYLE_FAINT, " %9s", PERCENT(route->bytes, bytes));
    }
}

static void print_caller(FILE *out, const struct caller *caller, struct figure bytes,
                         bool with_routes)
{
    g_autofree char *label =
        caller->through && strlen(caller->label) + strlen(caller->through) + 11 <= LABEL_COLUMNS
            ? g_strdup_printf("%s (through %s)", caller->label, caller->through)
            : g_strdup(caller->label);
    double size = site_usage_block_bytes(&caller->usage);
    fputs("  ", out);
    terminal_cell(out, STYLE_PLAIN, LABEL_COLUMNS, label);
    terminal_line(out, STYLE_PLAIN, " %9s  %s%s of %s", FIGURE(bytes),
                  figure_looks_estimated(bytes) ? "~" : "",
                  COUNT(size > 0 ? fmax(bytes.value / size, 1) : 1),
                  request_sizes_in_words(&caller->usage).text);
    if (with_routes)
        print_routes(out, caller, bytes.value);
}

void text_callers(FILE *out, const struct analysis *analysis)
{
    const struct sites *sites = &analysis->sites;
    bool at_peak = sites->caller_count && figure_is_observed(sites->callers[0].usage.bytes_at_peak);
    double all = at_peak ? (double)analysis->peak->survey->tick.live_bytes
                         : analysis->totals.peak_live_bytes.value;
    struct figure others = figure_exact(all);
    size_t shown = 0;
    for (; shown < MIN(sites->caller_count, CALLERS_SHOWN); shown++) {
        const struct site_usage *usage = &sites->callers[shown].usage;
        struct figure bytes = at_peak ? usage->bytes_at_peak : usage->peak_live_bytes;
        if (bytes.value <= 0.02 * all)
            break;
        if (shown == 0)
            terminal_heading(out, "%-*s %9s  %s", LABEL_COLUMNS + 2,
                             at_peak ? "WHO HELD IT AT THE PEAK"
                                     : "WHO HELD IT, EACH AT ITS OWN PEAK",
                             "allocated", "blocks");
        print_caller(out, &sites->callers[shown], bytes, bytes.value >= all / 10);
        others = figure_difference(others, bytes);
    }
    if (shown && at_peak && others.value > others.error)
        terminal_line(out, STYLE_PLAIN, "  %-*s %9s", LABEL_COLUMNS, "all others", FIGURE(others));
}

static struct words typical_lifetime(const struct site_usage *usage)
{
    struct words words = {"none was freed"};
    int decade = site_usage_median_decade(usage);
    uint64_t max_ns = wire_lifetime_max_ns(2 * (unsigned)MAX(decade, 0));
    if (decade >= 0)
        g_snprintf(words.text, sizeof words.text, "half were freed within %s",
                   max_ns == UINT64_MAX ? "the run" : DURATION(max_ns));
    return words;
}

static void print_usage(FILE *out, const struct site_usage *usage)
{
    terminal_line(out, STYLE_PLAIN, "  peak %s; still allocated %s; ever allocated %s",
                  figure_with_error(usage->peak_live_bytes).text,
                  figure_with_error(usage->live_bytes).text,
                  figure_with_error(usage->allocated_bytes).text);
    g_autofree char *sizes =
        usage->min_requested_bytes == usage->max_requested_bytes
            ? g_strdup(size_in_words(usage->max_requested_bytes).text)
            : g_strdup_printf("%s to %s", size_in_words(usage->min_requested_bytes).text,
                              size_in_words(usage->max_requested_bytes).text);
    terminal_print(out, STYLE_PLAIN, "  %s%s block%s of %s; %s",
                   figure_looks_estimated(usage->allocated_bytes) ? "~" : "",
                   COUNT(usage->allocated_blocks), PLURAL(round(usage->allocated_blocks)), sizes,
                   typical_lifetime(usage).text);
    if (usage->freed_elsewhere_bytes > 0)
        terminal_print(out, STYLE_PLAIN, "; %s freed by another thread",
                       PERCENT(usage->freed_elsewhere_bytes, usage->freed_bytes));
    fputc('\n', out);
}

static void print_frame(FILE *out, const struct symbol *symbol, bool is_caller)
{
    const char *slash = symbol->module ? strrchr(symbol->module, '/') : NULL;
    terminal_print(out, is_caller ? STYLE_HEADING : STYLE_PLAIN, "    %s", symbol->label);
    if (symbol->file)
        terminal_print(out, STYLE_FAINT, "  %s:%u", symbol->file, symbol->line);
    else if (symbol->function && symbol->module)
        terminal_print(out, STYLE_FAINT, "  in %s", slash ? slash + 1 : symbol->module);
    terminal_line(out, STYLE_FAINT, "%s", symbol->inlined ? " (inlined)" : "");
}

void text_sites(FILE *out, const struct report *report, size_t most)
{
    const struct analysis *analysis = report->analysis;
    terminal_wrapped(out, STYLE_PLAIN, 0, 2, report->headline);
    for (size_t i = 0; i < MIN(analysis->sites.count, most); i++) {
        const struct site *site = &analysis->sites.items[i];
        const char *caller = callers_attribute(analysis->model->symbols, site->index).caller;
        terminal_heading(out, "%zu %s", i + 1, caller);
        print_usage(out, &site->usage);
        struct symbol_list stack = symbols_of_site(analysis->model->symbols, site->index);
        for (size_t j = 0; j < stack.count; j++)
            print_frame(out, &stack.items[j], stack.items[j].label == caller);
        if (site->cut_short)
            terminal_line(out, STYLE_FAINT, "    (the stack goes on)");
    }
    fputc('\n', out);
    if (analysis->sites.count > most)
        terminal_line(out, STYLE_PLAIN, "%s more with lower peaks; --limit 0 shows all.",
                      COUNT(analysis->sites.count - most));
    for (unsigned i = 0; i < report->caveats->len; i++)
        terminal_wrapped(out, STYLE_PLAIN, 0, 2, report->caveats->pdata[i]);
}
