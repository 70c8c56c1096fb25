#include "output/text/terminal.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { DOTS = sizeof "..." - 1 };

static bool is_harmless(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
           type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *terminal_escape(const char *text)
{
    GString *escaped = g_string_sized_new(strlen(text));
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (g_unichar_validate(character) && is_harmless(character)) {
            g_string_append_unichar(escaped, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(escaped, "\\x%02x", (unsigned char)*text++);
        }
    }
    return g_string_free(escaped, false);
}

static bool wants_colour(FILE *out)
{
    const char *no_colour = g_getenv("NO_COLOR");
    return !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
           isatty(fileno(out));
}

static void put(FILE *out, enum style style, const char *escaped, size_t length)
{
    static const char *const codes[] = {
        [STYLE_HEADING] = "1",  [STYLE_GOOD] = "1;32", [STYLE_BAD] = "1;31",
        [STYLE_SETTING] = "36", [STYLE_FAINT] = "2",
    };
    bool coloured = style != STYLE_PLAIN && wants_colour(out);
    if (coloured)
        fprintf(out, "\033[%sm", codes[style]);
    fwrite(escaped, 1, length, out);
    if (coloured)
        fputs("\033[0m", out);
}

G_GNUC_PRINTF(4, 0)
static void put_formatted(FILE *out, enum style style, bool ends_line, const char *format,
                          va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *escaped = terminal_escape(text);
    if (ends_line)
        g_strchomp(escaped);
    put(out, style, escaped, strlen(escaped));
    if (ends_line)
        fputc('\n', out);
}

void terminal_print(FILE *out, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(out, style, false, format, arguments);
    va_end(arguments);
}

void terminal_line(FILE *out, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(out, style, true, format, arguments);
    va_end(arguments);
}

void terminal_heading(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputc('\n', out);
    put_formatted(out, STYLE_HEADING, true, format, arguments);
    va_end(arguments);
}

static bool is_unit(const char *word)
{
    static const char *const units[] = {"B",  "KiB", "MiB", "GiB", "TiB",    "ns",     "us",
                                        "ms", "s",   "min", "h",   "arenas", "thread", "threads"};
    size_t length = strcspn(word, " .,;:)");
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (length == strlen(units[i]) && strncmp(word, units[i], length) == 0)
            return true;
    return false;
}

static int width_of(const char *character)
{
    gunichar code = g_utf8_get_char(character);
    return g_unichar_iszerowidth(code) ? 0 : 1 + g_unichar_iswide(code);
}

long terminal_width(const char *escaped)
{
    long width = 0;
    for (; *escaped; escaped = g_utf8_next_char(escaped))
        width += width_of(escaped);
    return width;
}

const char *terminal_last_fitting(const char *escaped, long room)
{
    for (; *escaped && width_of(escaped) <= room; escaped = g_utf8_next_char(escaped))
        room -= width_of(escaped);
    return escaped;
}

const char *terminal_line_end(const char *escaped, long room)
{
    const char *edge = terminal_last_fitting(escaped, room), *end = NULL;
    if (!*edge)
        return edge;
    for (const char *blank = strchr(escaped, ' '); blank && !(end && blank > edge);
         blank = strchr(blank + 1, ' '))
        if (!is_unit(blank + 1))
            end = blank;
    return end ? end : edge + strlen(edge);
}

// A name that is too long loses its outer scopes or directories, or else its last parts.
static char *shortened_name(const char *name, int columns)
{
    for (const char *rest = name + 1; (rest = strpbrk(rest, ":/")); rest++)
        if (rest[-1] != ':' && terminal_width(rest) <= columns - DOTS)
            return g_strconcat("...", rest, NULL);
    const char *end = terminal_last_fitting(name, columns - DOTS);
    while (end > name && !strchr("_<(", *end))
        end--;
    return g_strdup_printf("%.*s%s", (int)(end - name), name, columns >= DOTS ? "..." : "");
}

char *terminal_shortened(const char *text, int columns)
{
    g_autofree char *escaped = terminal_escape(text);
    const char *edge = terminal_last_fitting(escaped, columns);
    if (!edge[strspn(edge, " ")])
        return g_strndup(escaped, (size_t)(edge - escaped));
    const char *end = terminal_line_end(escaped, columns - DOTS);
    if (end > escaped && end <= terminal_last_fitting(escaped, columns - DOTS))
        return g_strdup_printf("%.*s...", (int)(end - escaped), escaped);
    return shortened_name(escaped, columns);
}

void terminal_wrapped(FILE *out, enum style style, int column, int indent, const char *text)
{
    g_autofree char *escaped = terminal_escape(text);
    for (const char *line = escaped;; column = indent) {
        const char *end = terminal_line_end(line, TERMINAL_COLUMNS - column);
        put(out, style, line, (size_t)(end - line));
        fputc('\n', out);
        line = end + strspn(end, " ");
        if (!*line)
            return;
        fprintf(out, "%*s", indent, "");
    }
}

void terminal_cell(FILE *out, enum style style, int columns, const char *text)
{
    g_autofree char *escaped = terminal_escape(text);
    long length = g_utf8_strlen(escaped, -1);
    if (length <= columns) {
        put(out, style, escaped, strlen(escaped));
        fprintf(out, "%*s", (int)(columns - length), "");
        return;
    }
    long dots = MIN(columns, 2), head = (columns - dots) / 3;
    const char *tail = g_utf8_offset_to_pointer(escaped, length - (columns - dots - head));
    put(out, style, escaped, (size_t)(g_utf8_offset_to_pointer(escaped, head) - escaped));
    put(out, style, "..", (size_t)dots);
    put(out, style, tail, strlen(tail));
}

struct bar terminal_bar(double part, double whole, int columns)
{
    struct bar bar = {""};
    if (part > 0 && whole > 0)
        memset(bar.text, '#',
               (size_t)lround(fmin(part / whole, 1) * CLAMP(columns, 0, TERMINAL_COLUMNS)));
    return bar;
}
