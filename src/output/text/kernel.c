#include "output/text/kernel.h"

#include "output/text/releases.h"
#include "output/text/terminal.h"
#include "wire/names.h"
#include "words/units.h"

static void G_GNUC_PRINTF(2, 3) sentence(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fputs("  ", out);
    terminal_wrapped(out, STYLE_PLAIN, 2, 2, text);
}

static void print_summary(FILE *out, const struct kernel_analysis *kernel)
{
    bool has_waits = kernel->ns > kernel->system_ns + 10 * (uint64_t)WIRE_STALL_NS;
    sentence(out, "%s call%s took %s of wall time%s.", COUNT(kernel->calls), PLURAL(kernel->calls),
             DURATION(kernel->ns),
             kernel->cpu_ns && has_waits
                 ? ", which includes each thread's waits for a core or a lock"
                 : "");
    if (kernel->cpu_ns)
        sentence(out,
                 "They cost at most %s of the process's CPU time: user %s, system %s, with %s page "
                 "faults.",
                 PERCENT(kernel->calls_cpu_ns, kernel->cpu_ns), DURATION(kernel->user_ns),
                 DURATION(kernel->system_ns), COUNT(kernel->minor_faults));
    else
        sentence(out, "CPU time was not observed.");
    if (kernel->caveat)
        sentence(out, "Some are missing: %s.", kernel->caveat);
}

static void print_row(FILE *out, const char *label, const struct model_calls *totals)
{
    if (totals->calls)
        terminal_line(out, STYLE_PLAIN, "  %-48s %13s %10s %10s", label, COUNT(totals->calls),
                      BYTES(totals->bytes), DURATION(totals->ns));
}

static void print_places(FILE *out, const struct model_kernel *detail, unsigned call)
{
    for (int origin = WIRE_ORIGINS - 1; origin >= 0; origin--) {
        for (unsigned inside = 0; inside < WIRE_INSIDES; inside++) {
            bool is_nested = inside != WIRE_INSIDE_NOTHING;
            g_autofree char *label = g_strdup_printf(
                "%-9s by the %s%s%s", wire_kernel_call_name(call), wire_origin_name(origin),
                is_nested ? ", in " : "", is_nested ? wire_inside_name(inside) : "");
            print_row(out, label, &detail->by_place[call][origin][inside]);
        }
    }
}

static void print_calls(FILE *out, const struct model_kernel *detail)
{
    terminal_line(out, STYLE_FAINT, "  %-48s %13s %10s %10s", "", "calls", "bytes", "wall time");
    for (unsigned call = 0; call < WIRE_KERNEL_CALLS; call++)
        print_places(out, detail, call);
    for (unsigned advice = 0; advice < WIRE_ADVICES; advice++) {
        g_autofree char *label =
            g_strdup_printf("of madvise, %s", kernel_advice_label(advice).text);
        print_row(out, label, &detail->by_advice[advice]);
    }
    for (unsigned call = 0; call < WIRE_KERNEL_CALLS; call++)
        if (detail->failures[call])
            sentence(out, "%s of the %s calls failed.", COUNT(detail->failures[call]),
                     wire_kernel_call_name(call));
}

static void print_share(FILE *out, const char *label, const char *mark, uint64_t bytes,
                        uint64_t whole)
{
    g_autofree char *amount = g_strconcat(bytes ? mark : "", BYTES(bytes), NULL);
    terminal_line(out, STYLE_PLAIN, "  %-48s %13s %6s%s%s", label, amount, PERCENT(bytes, whole),
                  BAR(bytes, whole, 24)[0] ? "  " : "", BAR(bytes, whole, 24));
}

static void print_releases(FILE *out, const struct kernel_analysis *kernel)
{
    const struct model_releases *releases = &kernel->detail.releases;
    uint64_t whole = releases->advised_bytes;
    if (whole == 0)
        return;
    const char *mark = kernel->readvised_estimated ? "~" : "";
    terminal_heading(out, "PAGES ADVISED AWAY: %s", BYTES(whole));
    print_share(out, "for the first time (the distinct bytes)",
                kernel->detail.forgotten_bytes ? "<=" : "", releases->first_bytes, whole);
    if (kernel->readvised_known) {
        print_share(out, "again, after use", mark, releases->reused_bytes, whole);
        print_share(out, "again, with no use in between", mark, releases->readvised_bytes, whole);
    }
    if (releases->unjudged_bytes)
        print_share(out, "again; whether after use was not observed", "", releases->unjudged_bytes,
                    whole);
    if (kernel->readvised_estimated)
        sentence(out,
                 "~ MADV_FREE leaves pages resident, so a sample of the heap shows their use.");
}

static void print_latencies(FILE *out, const struct model_kernel *detail)
{
    terminal_heading(out, "KERNEL CALLS BY WALL TIME");
    terminal_print(out, STYLE_FAINT, "  %-12s", "up to");
    for (unsigned call = 0; call < WIRE_KERNEL_CALLS; call++)
        if (detail->by_call[call].calls)
            terminal_print(out, STYLE_FAINT, " %12s", wire_kernel_call_name(call));
    fputc('\n', out);
    for (unsigned bucket = 0; bucket < WIRE_LATENCY_BUCKETS; bucket++) {
        bool is_empty = true;
        for (unsigned call = 0; call < WIRE_KERNEL_CALLS; call++)
            is_empty = is_empty && detail->latencies[call][bucket] == 0;
        if (is_empty)
            continue;
        uint64_t max_ns = kernel_latency_max_ns(bucket);
        terminal_print(out, STYLE_PLAIN, "  %-12s",
                       max_ns == UINT64_MAX ? "longer" : DURATION(max_ns));
        for (unsigned call = 0; call < WIRE_KERNEL_CALLS; call++)
            if (detail->by_call[call].calls)
                terminal_print(out, STYLE_PLAIN, " %12s", COUNT(detail->latencies[call][bucket]));
        fputc('\n', out);
    }
    for (unsigned place = 0; place < WIRE_STALL_PLACES; place++) {
        const struct model_stall *longest = &detail->stalls[place].longest;
        if (place == WIRE_STALL_IN_FREE ? longest->calls > 0 : detail->stalls[place].count > 0)
            sentence(out,
                     "The slowest %s spent %s of wall time in the kernel: %s call%s for %s, at %s "
                     "on thread %u.",
                     wire_stall_place_name(place), DURATION(longest->duration_ns),
                     COUNT(longest->calls), PLURAL(longest->calls), BYTES(longest->bytes),
                     DURATION(longest->time_ns), longest->tid);
    }
}

static void print_window(FILE *out, const struct kernel_analysis *kernel)
{
    sentence(
        out,
        "Of these, %s madvise call%s covered %s in %s of wall time. Advised again with no use in "
        "between: %s%s.",
        COUNT(kernel->madvise.calls), PLURAL(kernel->madvise.calls), BYTES(kernel->madvise.bytes),
        DURATION(kernel->madvise.ns), kernel->readvised_estimated ? "~" : "",
        kernel->readvised_known ? BYTES(kernel->readvised_bytes) : "not observed");
    sentence(out,
             "These are counted between the ticks at %s and %s. Callers, latencies and stalls are "
             "kept for the whole run only.",
             DURATION(kernel->from_ns), DURATION(kernel->to_ns));
}

void text_kernel(FILE *out, const struct analysis *analysis)
{
    const struct kernel_analysis *kernel = &analysis->kernel;
    terminal_heading(out, "KERNEL MEMORY CALLS");
    if (kernel->not_observed) {
        sentence(out, "Not observed: %s.", kernel->not_observed);
        return;
    }
    print_summary(out, kernel);
    if (kernel->calls == 0)
        return;
    if (kernel->has_detail)
        print_calls(out, &kernel->detail);
    else
        print_window(out, kernel);
    if (kernel->refaulted_bytes)
        sentence(out, "%s was given back, faulted in, and given back again within a second.",
                 BYTES(kernel->refaulted_bytes));
    print_releases(out, kernel);
    text_releases(out, kernel);
    if (kernel->has_detail)
        print_latencies(out, &kernel->detail);
}
