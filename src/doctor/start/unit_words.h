// The syntax inside a unit's values: quoted words, escapes and %-specifiers.
#pragma once

#include "doctor/start/unit.h"

// Splits a value into words and resolves them. A quote that is not closed ends the list.
GStrv unit_words(const struct unit *unit, const char *value);

// Resolves the specifiers that follow from the unit's name and kind, and leaves the others.
char *unit_expand(const struct unit *unit, const char *text);

// The reverse: one word that systemd will read as `text`.
char *unit_quote(const char *text);
