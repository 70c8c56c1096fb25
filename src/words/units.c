#include "words/units.h"

#include <glib.h>
#include <string.h>

#define UNKNOWN ((struct words){"not observed"})

G_GNUC_PRINTF(1, 2) static struct words say(const char *format, ...)
{
    struct words words;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(words.text, sizeof words.text, format, arguments);
    va_end(arguments);
    return words;
}

// One decimal below 10, unless it would be a 0.
static struct words scaled(double value, const char *unit)
{
    double tenths = round(fabs(value) * 10);
    return say("%.*f%s", tenths < 100 && fmod(tenths, 10) != 0, value, unit);
}

struct words bytes_in_words(double bytes)
{
    static const char *const units[] = {" KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    if (isnan(bytes))
        return UNKNOWN;
    if (fabs(bytes) < 1023.5)
        return say("%.0f B", round(bytes) + 0.0);
    size_t unit = 0;
    for (bytes /= 1024; fabs(bytes) >= 1023.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    return scaled(bytes, units[unit]);
}

struct words size_in_words(uint64_t bytes)
{
    if (bytes < 100000 && bytes % 1024 != 0)
        return say("%s B", COUNT(bytes));
    return bytes_in_words((double)bytes);
}

bool figure_looks_estimated(struct figure figure)
{
    return figure.error > 0.005 * fabs(figure.value);
}

struct words figure_in_words(struct figure bytes)
{
    const char *mark = figure_is_bound(bytes) ? "<" : figure_looks_estimated(bytes) ? "~" : "";
    return say("%s%s", mark, BYTES(bytes.value));
}

struct words figure_with_error(struct figure bytes)
{
    if (!figure_looks_estimated(bytes) || figure_is_bound(bytes))
        return figure_in_words(bytes);
    return say("%s +/- %s", BYTES(bytes.value), BYTES(bytes.error));
}

struct words count_in_words(double count)
{
    if (isnan(count))
        return UNKNOWN;
    if (fabs(count) >= 1e21)
        return say("%.2g", count);
    struct words digits = say("%.0f", fabs(count)), words = {""};
    char *next = words.text;
    if (round(count) < 0)
        *next++ = '-';
    for (size_t i = 0, length = strlen(digits.text); i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits.text[i];
    }
    return words;
}

static struct words two_units(double small, double per_large, const char *large_unit,
                              const char *small_unit)
{
    double large = floor(small / per_large), rest = small - large * per_large;
    return rest == 0 ? say("%.0f %s", large, large_unit)
                     : say("%.0f %s %.0f %s", large, large_unit, rest, small_unit);
}

struct words duration_in_words(double ns)
{
    double seconds = ns / 1e9;
    if (isnan(ns))
        return UNKNOWN;
    if (ns == 0)
        return say("0 s");
    if (ns < 999.5)
        return say("%.0f ns", ns);
    if (ns < 999.5e3)
        return scaled(ns / 1e3, " us");
    if (ns < 999.5e6)
        return scaled(ns / 1e6, " ms");
    if (seconds < 119.5)
        return scaled(seconds, " s");
    if (seconds < 3599.5)
        return two_units(round(seconds), 60, "min", "s");
    if (seconds < 48 * 3600)
        return two_units(round(seconds / 60), 60, "h", "min");
    return two_units(round(seconds / 3600), 24, "d", "h");
}

struct words percent_in_words(double part, double whole)
{
    if (isnan(part) || isnan(whole))
        return UNKNOWN;
    double percent = whole > 0 ? 100 * part / whole : 0;
    return say("%.*f%%", fabs(percent) >= 0.05 && fabs(percent) < 0.95, percent);
}
