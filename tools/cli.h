// What every verb does the same way: flags, messages, exit status and output files.
// Messages go to stderr, with control characters escaped.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

enum cli_status { CLI_OK, CLI_FAILED, CLI_USAGE, CLI_FINDING };

struct cli_syntax {
    const char *arguments;       // for the usage line, such as "[TRACE|PID]"
    const char *summary;         // --help prints this before the options
    const char *examples;        // and this after them; one indented command a line
    const GOptionEntry *options; // or NULL. Take paths as G_OPTION_ARG_FILENAME
    int least, most;             // operands; `most` is -1 for any number
    bool takes_command;          // options end at the first operand, which starts a command
};

// A row for the options of a verb that passes a command line on.
gboolean cli_leave_arguments_out(const char *name, const char *value, void *context,
                                 GError **error);
#define CLI_NO_ARGUMENTS                  \
    {"no-arguments",                      \
     0,                                   \
     G_OPTION_FLAG_NO_ARG,                \
     G_OPTION_ARG_CALLBACK,               \
     cli_leave_arguments_out,             \
     "Leave the command's arguments out", \
     NULL}

// Leaves the operands in (*argv)[0] to (*argv)[*argc - 1], followed by NULL. Exits after --help,
// and with CLI_USAGE after wrong usage.
void cli_parse(const struct cli_syntax *syntax, int *argc, char ***argv);

// Exits with CLI_USAGE unless the operand is one pid. Strips the blanks around it.
pid_t cli_parse_pid(char *operand);

// Each prints "malltrace: MESSAGE". They return CLI_USAGE, CLI_FAILED and CLI_FAILED.
int cli_usage_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
int cli_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);
int cli_error(const GError *error);
void cli_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

// Prints "Next: malltrace VERB_AND_FLAGS OPERAND". The operand is quoted for a shell, or NULL.
void cli_next(const char *verb_and_flags, const char *operand);

// Writes a file of mode 0600, or stdout if the path is NULL or "-". The file appears whole or not
// at all, and a symbolic link is refused. `write` returns false, with its error, to give up.
typedef bool cli_writer(FILE *out, void *context, GError **error);
bool cli_write_output(const char *path, cli_writer *write, void *context, GError **error);
