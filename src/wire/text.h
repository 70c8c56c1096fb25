// A stretch of a string, and tests on it that need no locale and no memory. Pure functions.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct wire_text {
    const char *start, *end;
};

static inline size_t wire_text_length(struct wire_text text)
{
    return (size_t)(text.end - text.start);
}

#define WIRE_DIGITS "0123456789"
#define WIRE_LOWER "abcdefghijklmnopqrstuvwxyz"
#define WIRE_UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

bool wire_text_has_only(struct wire_text text, const char *characters);
bool wire_text_has_any(struct wire_text text, const char *characters);

// Whether a list of lower-case words has this one, in any case. An entry may have a * at one end.
bool wire_text_is_among(struct wire_text word, const char *list);
