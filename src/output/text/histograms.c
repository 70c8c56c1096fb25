#include "output/text/histograms.h"

#include "output/text/terminal.h"
#include "words/units.h"

enum { BAR_COLUMNS = 24, CLASSES_ALWAYS_SHOWN = 12 };

static void print_class(FILE *out, const struct analysis *analysis, const char *label,
                        const struct size_class *class, bool with_bar)
{
    bool has_live = figure_is_observed(analysis->totals.live_bytes);
    terminal_line(
        out, STYLE_PLAIN, "  %-14s %15s %10s %10s %6s %11s  %s", label, COUNT(class->allocations),
        BYTES(class->requested_bytes), BYTES(class->usable_bytes),
        PERCENT(class->usable_bytes - MIN(class->requested_bytes, class->usable_bytes),
                class->usable_bytes),
        has_live ? BYTES(class->live_bytes) : "",
        BAR(with_bar ? class->allocations : 0, analysis->totals.allocations, BAR_COLUMNS));
}

static bool stands_out(const struct totals *totals, const struct size_class *class)
{
    return (double)class->allocations > 0.02 * (double)totals->allocations ||
           (double)class->usable_bytes > 0.02 * (double)totals->usable_bytes ||
           (double)class->live_bytes > 0.05 * totals->peak_live_bytes.value;
}

static void add_class(struct size_class *sum, const struct size_class *class)
{
    sum->allocations += class->allocations;
    sum->requested_bytes += class->requested_bytes;
    sum->usable_bytes += class->usable_bytes;
    sum->live_bytes += class->live_bytes;
}

static bool is_used(const struct size_class *class)
{
    return class->allocations || class->live_bytes;
}

void text_size_classes(FILE *out, const struct analysis *analysis)
{
    const struct size_class *classes = analysis->size_classes;
    unsigned used = 0;
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++)
        used += is_used(&classes[i]);
    if (!analysis->totals.observed || used == 0)
        return;
    terminal_heading(out, "%-16s %15s %10s %10s %6s %11s", "SIZES, UP TO", "allocations",
                     "requested", "usable", "extra", "live at end");
    struct size_class others = {0}, all = {0};
    for (const struct size_class *class = classes; class < classes + WIRE_SIZE_CLASSES; class ++) {
        add_class(&all, class);
        if (is_used(class) &&
            (used <= CLASSES_ALWAYS_SHOWN || stands_out(&analysis->totals, class)))
            print_class(out, analysis,
                        class->max_bytes == UINT64_MAX ? "any size"
                                                       : size_in_words(class->max_bytes).text,
                        class, true);
        else
            add_class(&others, class);
    }
    if (is_used(&others))
        print_class(out, analysis, "other classes", &others, true);
    print_class(out, analysis, "all", &all, false);
}

static void print_blocks(FILE *out, struct figure blocks)
{
    bool estimated = blocks.error >= 0.5;
    g_autofree char *count =
        g_strconcat(estimated ? "~" : "", blocks.value > 0 ? COUNT(blocks.value) : "", NULL);
    terminal_print(out, STYLE_PLAIN, " %15s %3s%-5s", count, estimated ? "+/-" : "",
                   estimated ? PERCENT(blocks.error, blocks.value) : "");
}

void text_lifetimes(FILE *out, const struct analysis *analysis)
{
    const struct lifetimes *lifetimes = &analysis->lifetimes;
    struct lifetime_bucket decades[WIRE_LIFETIME_DECADES];
    double all = 0;
    if (!lifetimes->observed)
        return;
    lifetimes_by_decade(lifetimes, decades);
    for (unsigned i = 0; i < WIRE_LIFETIME_DECADES; i++)
        all += decades[i].blocks.value + decades[i].still_live_blocks.value;
    terminal_heading(out, "%-16s %15s %8s %15s %8s %9s", "LIFETIMES, UP TO", "blocks freed", "",
                     "still alive", "", "bytes");
    for (const struct lifetime_bucket *decade = decades; decade < decades + WIRE_LIFETIME_DECADES;
         decade++) {
        double blocks = decade->blocks.value + decade->still_live_blocks.value;
        if (blocks == 0)
            continue;
        terminal_print(out, STYLE_PLAIN, "  %-14s",
                       decade->max_ns == UINT64_MAX ? "any age" : DURATION(decade->max_ns));
        print_blocks(out, decade->blocks);
        print_blocks(out, decade->still_live_blocks);
        terminal_line(out, STYLE_PLAIN, " %9s  %s", BYTES(decade->bytes + decade->still_live_bytes),
                      BAR(blocks, all, BAR_COLUMNS - 2));
    }
}
