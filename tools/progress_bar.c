#include "progress_bar.h"

#include "output/text/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { FIRST_US = 500000, PERIOD_US = 100000, BAR_COLUMNS = 20, MOST_LABEL_COLUMNS = 50 };

void progress_bar_erase(struct progress_bar *bar)
{
    if (bar->shown)
        fputs("\r\033[K", stderr);
    bar->shown = false;
}

// A line that wraps could not be erased.
static int label_columns(void)
{
    struct winsize size;
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    return MIN(columns - BAR_COLUMNS - (int)sizeof "[] 100% ", MOST_LABEL_COLUMNS);
}

static void draw(void *context, double fraction)
{
    struct progress_bar *bar = context;
    int64_t now_us = g_get_monotonic_time();
    if (fraction >= 1) {
        progress_bar_erase(bar);
    } else if (now_us >= bar->due_us && label_columns() >= 8) {
        fprintf(stderr, "\r[%-*s] %3d%% ", BAR_COLUMNS, BAR(fraction, 1, BAR_COLUMNS),
                (int)(100 * fraction));
        terminal_cell(stderr, STYLE_PLAIN, label_columns(), bar->label);
        bar->due_us = now_us + PERIOD_US;
        bar->shown = true;
    }
}

void progress_bar_init(struct progress_bar *bar, const char *label)
{
    bool wanted = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    *bar = (struct progress_bar){
        .progress = {wanted ? draw : NULL, bar},
        .label = label,
        .due_us = g_get_monotonic_time() + FIRST_US,
    };
}
