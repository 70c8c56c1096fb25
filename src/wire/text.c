#include "wire/text.h"

#include <string.h>

static char lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

bool wire_text_has_only(struct wire_text text, const char *characters)
{
    while (text.start < text.end && strchr(characters, *text.start))
        text.start++;
    return text.start == text.end;
}

bool wire_text_has_any(struct wire_text text, const char *characters)
{
    while (text.start < text.end && !strchr(characters, *text.start))
        text.start++;
    return text.start < text.end;
}

static bool matches(struct wire_text word, struct wire_text entry)
{
    bool is_suffix = entry.start[0] == '*';
    bool is_prefix = entry.end[-1] == '*';
    size_t length = wire_text_length(entry) - is_suffix - is_prefix;
    if (is_suffix || is_prefix ? wire_text_length(word) < length : wire_text_length(word) != length)
        return false;
    const char *from = is_suffix ? word.end - length : word.start;
    for (size_t i = 0; i < length; i++)
        if (lower(from[i]) != entry.start[is_suffix + i])
            return false;
    return true;
}

bool wire_text_is_among(struct wire_text word, const char *list)
{
    for (const char *end; list && *list; list = end + (*end == ' ')) {
        for (end = list; *end && *end != ' ';)
            end++;
        if (matches(word, (struct wire_text){list, end}))
            return true;
    }
    return false;
}
