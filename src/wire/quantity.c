#include "wire/quantity.h"

#include <string.h>

static const char BLANKS[] = " \t\r\n";

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

// Not tolower: the shim calls this before libc has set up its locale.
static bool take_letter(const char **text, char lower_case)
{
    bool matches = (**text | 0x20) == lower_case;
    *text += matches;
    return matches;
}

static uint64_t take_unit(const char **text)
{
    static const char PREFIXES[] = "kmgt";
    uint64_t unit = 1;
    for (unsigned i = 0; PREFIXES[i] && unit == 1; i++)
        if (take_letter(text, PREFIXES[i]))
            unit <<= 10 * (i + 1);
    if (unit > 1)
        take_letter(text, 'i');
    take_letter(text, 'b');
    return unit;
}

bool wire_parse_bytes(const char *text, uint64_t *bytes)
{
    double number = 0, place = 1;
    text += strspn(text, BLANKS);
    if (!is_digit(*text))
        return false;
    for (; is_digit(*text); text++)
        number = number * 10 + (*text - '0');
    if (*text == '.' && is_digit(text[1]))
        for (text++; is_digit(*text); text++)
            number += (place /= 10) * (*text - '0');

    text += strspn(text, BLANKS);
    uint64_t unit = take_unit(&text);
    text += strspn(text, BLANKS);
    // "1.000" is a thousand to some and one to others, so a fraction needs a unit.
    if (*text || (place < 1 && unit == 1) || number * (double)unit >= 0x1p53)
        return false;
    *bytes = (uint64_t)(number * (double)unit);
    return true;
}

bool wire_parse_percent(const char *text, unsigned *percent)
{
    unsigned value = 0;
    for (text += strspn(text, BLANKS); is_digit(*text) && value <= 100; text++)
        value = value * 10 + (unsigned)(*text - '0');
    text += strspn(text, BLANKS);
    text += *text == '%';
    if (value < 1 || value > 100 || text[strspn(text, BLANKS)])
        return false;
    *percent = value;
    return true;
}

bool wire_parse_count(const char *text, uint64_t *count)
{
    return !text[strspn(text, "0123456789 \t\r\n")] && wire_parse_bytes(text, count);
}
