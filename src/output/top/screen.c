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

static struct {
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
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "top needs a terminal");
        return false;
    }
    setlocale(LC_CTYPE, "");
    screen.has_unicode = g_str_equal(nl_langinfo(CODESET), "UTF-8");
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

void screen_close(void)
{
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
    return LINES;
}

int screen_columns(void)
{
    return COLS;
}

bool screen_has_unicode(void)
{
    return screen.has_unicode;
}

void screen_begin(void)
{
    erase();
}

void screen_end(void)
{
    refresh();
}

void screen_move(int row, int column)
{
    screen.row = row;
    screen.column = column;
}

int screen_room(void)
{
    return MAX(COLS - screen.column, 0);
}

void screen_print(enum ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = terminal_escape(text);

    attrset(inks[ink].attributes | COLOR_PAIR(screen.has_colour ? ink : 0));
    for (const char *at = printable; *at && screen_room(); at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool can_show = character < 0x80 || screen.has_unicode;
        int width = !can_show                          ? 1
                    : g_unichar_iszerowidth(character) ? 0
                                                       : 1 + g_unichar_iswide(character);
        if (width <= screen_room())
            mvaddnstr(screen.row, screen.column, can_show ? at : "?",
                      can_show ? (int)(g_utf8_next_char(at) - at) : 1);
        screen.column += width;
    }
}
