#include "output/top/screen.h"

#include "output/text/terminal.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>

static const struct {
    attr_t attributes;
    short colour; // -1: the terminal's own
} inks[] = {
    [INK_PLAIN] = {A_NORMAL, -1},         [INK_BAR] = {A_REVERSE, -1},
    [INK_HEADING] = {A_BOLD, -1},         [INK_FAINT] = {A_DIM, -1},
    [INK_LIVE] = {A_NORMAL, COLOR_BLUE},  [INK_HELD] = {A_NORMAL, COLOR_YELLOW},
    [INK_GOOD] = {A_NORMAL, COLOR_GREEN}, [INK_BAD] = {A_BOLD, COLOR_RED},
};

// A frame of batch mode is as large as this at most.
enum { BATCH_ROWS = 40, BATCH_COLUMNS = 132 };

static struct {
    GString *batch; // the frame so far, in batch mode; else NULL
    SCREEN *terminal;
    bool has_colour, has_unicode;
    int row, column;
} screen;

static void choose_colours(void)
{
    const char *no_colour = g_getenv("NO_COLOR");
    screen.has_colour = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
                        use_default_colors() == OK;
    for (size_t ink = 1; ink < G_N_ELEMENTS(inks) && screen.has_colour; ink++)
        init_pair(ink, inks[ink].colour, -1);
}

bool screen_open(GError **error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "top needs a terminal, or else --batch");
        return false;
    }
    setlocale(LC_CTYPE, "");
    screen.has_unicode = g_str_equal(nl_langinfo(CODESET), "UTF-8");
    // The terminal's own size counts, and not that in an exported COLUMNS or LINES.
    g_unsetenv("COLUMNS");
    g_unsetenv("LINES");
    screen.terminal = newterm(NULL, stdout, stdin);
    if (!screen.terminal || !tigetstr("cup")) {
        screen_close();
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "top cannot draw with TERM=%s",
                    g_getenv("TERM") ? g_getenv("TERM") : "");
        return false;
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    choose_colours();
    return true;
}

void screen_open_batch(void)
{
    screen.batch = g_string_new(NULL);
    screen.has_unicode = true;
}

bool screen_is_batch(void)
{
    return screen.batch;
}

void screen_close(void)
{
    if (screen.batch)
        g_string_free(g_steal_pointer(&screen.batch), true);
    if (screen.terminal)
        endwin();
    g_clear_pointer(&screen.terminal, delscreen);
}

// getch gives the same answer for a timeout and for a terminal that has hung up; poll does not.
int screen_wait(int milliseconds)
{
    int key = getch();
    if (key == ERR) {
        struct pollfd input = {STDIN_FILENO, POLLIN, 0};
        if (poll(&input, 1, milliseconds) > 0 && input.revents & (POLLHUP | POLLERR | POLLNVAL))
            return SCREEN_GONE;
        key = getch();
    }
    if (key == KEY_RESIZE)
        return SCREEN_RESIZED;
    return key == ERR ? SCREEN_TIMEOUT : key;
}

int screen_rows(void)
{
    return screen.batch ? BATCH_ROWS : LINES;
}

int screen_columns(void)
{
    return screen.batch ? BATCH_COLUMNS : COLS;
}

bool screen_has_unicode(void)
{
    return screen.has_unicode;
}

static size_t trailing_blanks(const GString *text)
{
    size_t count = 0;
    while (count < text->len && text->str[text->len - 1 - count] == ' ')
        count++;
    return count;
}

void screen_begin(void)
{
    screen.row = screen.column = 0;
    if (screen.batch)
        g_string_truncate(screen.batch, 0);
    else
        erase();
}

static void end_batch_line(void)
{
    g_string_truncate(screen.batch, screen.batch->len - trailing_blanks(screen.batch));
    g_string_append_c(screen.batch, '\n');
}

void screen_end(void)
{
    if (!screen.batch) {
        refresh();
        return;
    }
    end_batch_line();
    puts(screen.batch->str);
}

void screen_move(int row, int column)
{
    if (screen.batch && row != screen.row) {
        end_batch_line();
        g_string_append_printf(screen.batch, "%*s", column, "");
    }
    screen.row = row;
    screen.column = column;
}

int screen_room(void)
{
    return MAX(screen_columns() - screen.column, 0);
}

// With a '?' for each character that the terminal cannot show.
static char *showable(const char *text)
{
    g_autofree char *escaped = terminal_escape(text);
    GString *shown = g_string_new(NULL);
    for (const char *at = escaped; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(shown,
                                screen.has_unicode || !(*at & 0x80) ? g_utf8_get_char(at) : '?');
    return g_string_free(shown, false);
}

void screen_print(enum ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *whole = showable(text), *fitting = terminal_shortened(whole, screen_room());
    // What is cut ends its row.
    int columns = (int)MIN(terminal_width(whole), screen_room());
    int blanks = columns - (int)terminal_width(fitting);
    if (screen.batch) {
        g_string_append_printf(screen.batch, "%s%*s", fitting, blanks, "");
    } else if (columns > 0) {
        attrset(inks[ink].attributes | COLOR_PAIR(screen.has_colour ? ink : 0));
        mvprintw(screen.row, screen.column, "%s%*s", fitting, blanks, "");
    }
    screen.column += columns;
}

int screen_print_wrapped(enum ink ink, int indent, int more_rows, const char *text)
{
    g_autofree char *whole = showable(text);
    const char *line = whole;
    int taken = 0;
    for (; taken < more_rows && terminal_width(line) > screen_room(); taken++) {
        const char *end = terminal_line_end(line, screen_room());
        if (end <= terminal_last_fitting(line, screen_room())) {
            screen_print(ink, "%.*s", (int)(end - line), line);
            line = end + strspn(end, " ");
        } else if (taken > 0) {
            break;
        }
        screen_move(screen.row + 1, indent);
    }
    screen_print(ink, "%s", line);
    return taken;
}
