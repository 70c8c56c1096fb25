#include "output/text/blocks.h"

#include "output/text/terminal.h"
#include "words/units.h"

enum { TYPES_SHOWN = 8, LABEL_COLUMNS = 62, BAR_COLUMNS = 24 };

// Less than this share of the live bytes gets no row.
#define LEAST_TYPE_SHARE 0.005
#define LEAST_SIZE_SHARE 0.03

void text_block_types(FILE *out, const struct analysis *analysis)
{
    const struct model_layout *layout = analysis->model->layout;
    if (!layout->has_types)
        return;
    double live = analysis->totals.live_bytes.value, rest = live;
    terminal_heading(out, "%-*s %9s %10s %11s", LABEL_COLUMNS + 2,
                     "WHAT FILLS IT, BY THE NEAREST C++ OBJECT", "reached", "objects", "their own");
    for (size_t i = 0; i < MIN(layout->types.count, TYPES_SHOWN); i++) {
        const struct model_type *type = &layout->types.items[i];
        if ((double)type->bytes < LEAST_TYPE_SHARE * live)
            break;
        rest -= (double)type->bytes;
        fputs("  ", out);
        terminal_cell(out, STYLE_PLAIN, LABEL_COLUMNS, type->name);
        terminal_line(out, STYLE_PLAIN, " %9s %10s %11s", BYTES(type->bytes), COUNT(type->objects),
                      BYTES(type->own_bytes));
    }
    terminal_line(out, STYLE_FAINT, "  %-*s %9s", LABEL_COLUMNS, "other types, and no type",
                  BYTES(fmax(rest, 0)));
}

static void print_size(FILE *out, const char *label, const struct size_class *class, double live)
{
    terminal_line(out, STYLE_PLAIN, "  %-24s %12s %10s %5s  %s", label, COUNT(class->live_blocks),
                  BYTES(class->live_bytes), PERCENT(class->live_bytes, live),
                  BAR(class->live_bytes, live, BAR_COLUMNS));
}

void text_block_sizes(FILE *out, const struct analysis *analysis)
{
    double live = analysis->totals.live_bytes.value;
    if (!(live > 0))
        return;
    terminal_heading(out, "%-26s %12s %10s", "LIVE BLOCKS, UP TO", "blocks", "allocated");
    struct size_class others = {0};
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++) {
        const struct size_class *class = &analysis->size_classes[i];
        if ((double)class->live_bytes >= LEAST_SIZE_SHARE * live) {
            print_size(out,
                       class->max_bytes == UINT64_MAX ? "any size"
                                                      : size_in_words(class->max_bytes).text,
                       class, live);
        } else {
            others.live_blocks += class->live_blocks;
            others.live_bytes += class->live_bytes;
        }
    }
    if (others.live_blocks)
        print_size(out, "other sizes", &others, live);
}
