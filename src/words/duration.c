#include "words/duration.h"

#include <glib.h>
#include <math.h>
#include <string.h>

// Takes one unit off the front of `text`. No unit means seconds.
static double take_unit_ns(const char **text)
{
    static const struct {
        const char *names;
        double ns;
    } units[] = {
        {" ns ", 1},
        {" us ", 1e3},
        {" ms msec ", 1e6},
        {"  s sec secs second seconds ", 1e9},
        {" m min mins minute minutes ", 60e9},
        {" h hr hour hours ", 3600e9},
        {" d day days ", 86400e9},
    };
    int length = (int)strspn(*text, "abcdefghijklmnopqrstuvwxyz");
    g_autofree char *name = g_strdup_printf(" %.*s ", length, *text);
    *text += length;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (strstr(units[i].names, name))
            return units[i].ns;
    return NAN;
}

double duration_parse_ns(const char *given)
{
    g_autofree char *lower = g_ascii_strdown(given, -1);
    const char *text = g_strstrip(lower);
    double ns = 0;
    do {
        char *end;
        double number = g_ascii_strtod(text, &end);
        if (end == text || (size_t)(end - text) > strspn(text, "0123456789."))
            return NAN;
        text = end + strspn(end, " ");
        if (*text && !g_ascii_isalpha(*text))
            return NAN;
        ns += number * take_unit_ns(&text);
        text += strspn(text, " ");
    } while (*text);
    return ns;
}
