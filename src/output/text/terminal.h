// Writing for a terminal. Whatever is formatted here is escaped, so text from a trace can neither
// move the cursor nor start a line. Colour is used only on a terminal, and never under NO_COLOR.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum { TERMINAL_COLUMNS = 100 };

enum style { STYLE_PLAIN, STYLE_HEADING, STYLE_GOOD, STYLE_BAD, STYLE_SETTING, STYLE_FAINT };

// Control characters (C0, DEL, C1), invisible format characters such as the bidirectional
// overrides, and bytes that are not UTF-8 become \xNN. The caller frees the result.
char *terminal_escape(const char *text);

// A "\n" in the format is escaped too: end a line with terminal_line() or fputc().
void terminal_print(FILE *out, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void terminal_line(FILE *out, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

// A blank line, then a section's title.
void terminal_heading(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Wraps at TERMINAL_COLUMNS and ends the line. The cursor is at `column`; later lines start at
// `indent`.
void terminal_wrapped(FILE *out, enum style style, int column, int indent, const char *text);

// These three take text that is escaped. The last two give where a line of `room` columns ends: at
// any character, or at a blank. A number and its unit stay together, and so does a word longer than
// the line, which may be a setting to paste.
long terminal_width(const char *escaped);
const char *terminal_last_fitting(const char *escaped, long room);
const char *terminal_line_end(const char *escaped, long room);

// Escaped, and at most `columns` wide: whole words, then "..." if any is left out. The caller frees
// it.
char *terminal_shortened(const char *text, int columns);

// Exactly `columns` wide: padded with blanks, or cut in the middle.
void terminal_cell(FILE *out, enum style style, int columns, const char *text);

struct bar {
    char text[TERMINAL_COLUMNS + 1];
};

// Up to `columns` of '#', in proportion.
struct bar terminal_bar(double part, double whole, int columns);
#define BAR(part, whole, columns) (terminal_bar((double)(part), (double)(whole), columns).text)
