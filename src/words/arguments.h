// A command's arguments as any output may show them: with secrets masked by wire/secrets.h, or left
// out if MALLTRACE_ARGUMENTS says so. The caller frees each result.
#pragma once

#include <glib.h>
#include <stdbool.h>

bool arguments_are_kept(void);

// This also holds for the programs that the tool starts.
void arguments_leave_out(void);

// Those that are left out become one "...", after the program.
char **arguments_shown(char *const *argv);

// For text that may quote a command line or assign a variable.
char *arguments_mask_text(const char *text);

// Masks a message where it quotes an argument that holds a secret, such as --password=SECRET.
char *arguments_mask_quoted(const char *message, char *const *argv);

// Masks the secrets themselves, wherever they stand in what the command printed.
char *arguments_mask_echoed(const char *output, char *const *argv);
