// Paragraphs that compete for one small screen. Each is shown whole or not at all, in the order in
// which they were added.
#pragma once

#include "output/text/terminal.h"

enum { SHEET_COLUMNS = 80 };

struct paragraph {
    unsigned rank; // the lowest are placed first. None is placed after a gap in its section
    enum style style;
    int indent, hang;  // of its first line, and how much more of the others
    const char *aside; // set against the right edge, or NULL
};

typedef struct sheet Sheet;

Sheet *sheet_new(void);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

// A blank line and the title, if there is one, come with the first of the section that is shown.
void sheet_section(Sheet *sheet, const char *title, const char *aside);
void sheet_add(Sheet *sheet, struct paragraph paragraph, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

void sheet_print(FILE *out, Sheet *sheet, unsigned rows);
