// The terminal that `top` draws on, a line at a time. All text is escaped, and cut after the
// last word that fits. There is one screen, for one thread.
#pragma once

#include <glib.h>
#include <stdbool.h>

enum ink { INK_PLAIN, INK_BAR, INK_HEADING, INK_FAINT, INK_LIVE, INK_HELD, INK_GOOD, INK_BAD };

enum { SCREEN_TIMEOUT = -1, SCREEN_RESIZED = -2, SCREEN_GONE = -3 };

// Fails unless standard input and output are a terminal that can move its cursor.
bool screen_open(GError **error);
// Instead, frames go to standard output as plain lines, with a blank one after each.
void screen_open_batch(void);
bool screen_is_batch(void);
void screen_close(void);

// A key, or one of the SCREEN_ events.
int screen_wait(int milliseconds);

int screen_rows(void);
int screen_columns(void);
bool screen_has_unicode(void);

// A frame begins empty, and is shown when it ends.
void screen_begin(void);
void screen_end(void);

void screen_move(int row, int column);
void screen_print(enum ink ink, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Goes on at `indent` in up to `more_rows` of the rows below, and returns how many it took.
int screen_print_wrapped(enum ink ink, int indent, int more_rows, const char *text);

// Columns that are left in the current row.
int screen_room(void);
