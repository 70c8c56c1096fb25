#include "output/text/releases.h"

#include "output/text/terminal.h"
#include "words/units.h"

#include <string.h>

enum { ROWS = 10, COLUMNS = 80, LEAST_POINTS = 32 };

// Which of `places` equal steps from 0 to `last` holds the value.
static int place_of(uint64_t value, uint64_t last, int places)
{
    return value >= last ? places - 1
                         : MIN((int)((double)value / (double)last * places), places - 1);
}

void text_releases(FILE *out, const struct kernel_analysis *kernel)
{
    if (kernel->point_count < LEAST_POINTS)
        return;
    uint64_t first = UINT64_MAX, last = 0, longest = 0;
    for (size_t i = 0; i < kernel->point_count; i++) {
        first = MIN(first, kernel->points[i].number);
        last = MAX(last, kernel->points[i].number);
        longest = MAX(longest, kernel->points[i].bytes);
    }

    char grid[ROWS][COLUMNS + 1] = {0};
    for (int row = 0; row < ROWS; row++)
        memset(grid[row], ' ', COLUMNS);
    for (size_t i = 0; i < kernel->point_count; i++) {
        const struct model_release *point = &kernel->points[i];
        char *cell = &grid[place_of(point->bytes, longest, ROWS)]
                          [place_of(point->number - first, last - first, COLUMNS)];
        if (*cell != '#')
            *cell = kernel_is_mostly_readvised(point) ? '#' : '.';
    }

    terminal_heading(out, "ADVISED LENGTH BY CALL NUMBER");
    for (int row = ROWS - 1; row >= 0; row--) {
        struct words label = {""};
        if (row == ROWS - 1 || row == 0)
            label = bytes_in_words(row ? (double)longest : 0);
        terminal_line(out, STYLE_PLAIN, "  %9s |%s", label.text, g_strchomp(grid[row]));
    }
    terminal_line(out, STYLE_PLAIN, "  %9s  %-*s%*s", "", COLUMNS / 2, COUNT(first + 1),
                  COLUMNS / 2, COUNT(last + 1));
    terminal_line(out, STYLE_FAINT, "  %9s  # mostly pages that were given back already   . others",
                  "");
}
