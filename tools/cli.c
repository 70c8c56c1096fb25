#include "cli.h"

#include "output/text/terminal.h"
#include "trace/staged.h"
#include "wire/names.h"
#include "words/arguments.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// As they were typed. A message may quote one, as when it names no program.
static char **typed = (char *[]){NULL};

static void say(const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *masked = arguments_mask_quoted(message, typed);
    (void)fflush(stdout);
    terminal_line(stderr, STYLE_PLAIN, "malltrace: %s", masked);
}

#define SAY(format)                  \
    do {                             \
        va_list arguments;           \
        va_start(arguments, format); \
        say(format, arguments);      \
        va_end(arguments);           \
    } while (0)

void cli_note(const char *format, ...)
{
    SAY(format);
}

pid_t cli_parse_pid(char *operand)
{
    guint64 pid;
    if (!g_ascii_string_to_unsigned(g_strstrip(operand), 10, 1, G_MAXINT32, &pid, NULL))
        exit(cli_usage_error("'%s' is not the pid of one process", operand));
    return (pid_t)pid;
}

int cli_fail(const char *format, ...)
{
    SAY(format);
    return CLI_FAILED;
}

int cli_error(const GError *error)
{
    return cli_fail("%s", error->message);
}

int cli_usage_error(const char *format, ...)
{
    SAY(format);
    (void)fprintf(stderr, "Try '%s --help'.\n", g_get_prgname());
    return CLI_USAGE;
}

void cli_next(const char *verb_and_flags, const char *operand)
{
    (void)fflush(stdout);
    (void)fprintf(stderr, "Next: malltrace %s", verb_and_flags);
    if (operand) {
        bool plain = g_regex_match_simple("^[\\w./:=,+@%-]+\\z", operand, G_REGEX_RAW, 0);
        g_autofree char *quoted = plain ? g_strdup(operand) : g_shell_quote(operand);
        terminal_print(stderr, STYLE_PLAIN, " %s", quoted);
    }
    (void)fputc('\n', stderr);
}

gboolean cli_leave_arguments_out(const char *name, const char *value, void *context, GError **error)
{
    (void)name, (void)value, (void)context, (void)error;
    arguments_leave_out();
    return true;
}

static GOptionContext *new_context(const struct cli_syntax *syntax)
{
    GOptionContext *context = g_option_context_new(syntax->arguments);
    g_option_context_set_summary(context, syntax->summary);
    if (syntax->examples) {
        g_autofree char *examples = g_strconcat("Examples:\n", syntax->examples, NULL);
        g_option_context_set_description(context, examples);
    }
    if (syntax->options)
        g_option_context_add_main_entries(context, syntax->options, NULL);
    g_option_context_set_strict_posix(context, syntax->takes_command);
    return context;
}

// GLib leaves the "--" in place when something after it looks like an option.
static void drop_separator(int *argc, char **argv, bool only_first)
{
    for (int i = 0; i < *argc && (i == 0 || !only_first); i++)
        if (strcmp(argv[i], "--") == 0) {
            memmove(&argv[i], &argv[i + 1], ((*argc)-- - i) * sizeof *argv);
            return;
        }
}

void cli_parse(const struct cli_syntax *syntax, int *argc, char ***argv)
{
    g_autofree char *name = g_strconcat("malltrace ", (*argv)[0], NULL);
    g_set_prgname(name);
    typed = g_strdupv(*argv + 1);
    g_autoptr(GOptionContext) context = new_context(syntax);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, argc, argv, &error))
        exit(cli_usage_error("%s", error->message));
    (*argv)[*argc] = NULL;
    ++*argv;
    --*argc;
    drop_separator(argc, *argv, syntax->takes_command);
    if (*argc < syntax->least)
        exit(cli_usage_error("an argument is missing: %s %s", name, syntax->arguments));
    if (syntax->most >= 0 && *argc > syntax->most)
        exit(cli_usage_error("'%s' is one argument too many: %s %s", (*argv)[syntax->most], name,
                             syntax->arguments));
}

static bool write_stream(FILE *out, const char *path, cli_writer *write, void *context,
                         GError **error)
{
    if (!out)
        return trace_fail_errno(error, "cannot write %s", path);
    bool written = write(out, context, error), flushed = !ferror(out);
    flushed &= fclose(out) == 0;
    return written && (flushed || trace_fail_errno(error, "cannot write %s", path));
}

bool cli_write_output(const char *path, cli_writer *write, void *context, GError **error)
{
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return write(stdout, context, error);
    if (strcmp(path, "/dev/null") == 0)
        return write_stream(fopen(path, "we"), path, write, context, error);
    if (g_str_has_suffix(path, WIRE_SUFFIX))
        return trace_fail(error, TRACE_ERROR_REFUSED,
                          "%s is a trace's name: name the output first, and then the trace", path);
    g_autoptr(StagedFile) file = staged_file_create(path, error);
    return file && write_stream(fdopen(dup(file->fd), "w"), path, write, context, error) &&
           staged_file_replace(file, error);
}
