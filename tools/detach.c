#include "cli.h"
#include "verbs.h"

#include "collect/attach/attach.h"

static const struct cli_syntax SYNTAX = {
    .arguments = "PID",
    .summary = "Stops the tracer that 'malltrace attach' started, and prints the trace's path.\n"
               "The process goes on.",
    .examples = "  malltrace detach $(pidof mariadbd)",
    .least = 1,
    .most = 1,
};

int verb_detach(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    pid_t pid = cli_parse_pid(argv[0]);
    g_autoptr(GError) error = NULL;
    struct attach_result result;
    bool is_done = attach_undo(pid, 0, &result, &error);
    if (is_done)
        cli_note("process %d is no longer traced", pid);
    if (is_done && result.path) {
        puts(result.path);
        (void)fflush(stdout);
        cli_next("report", result.path);
    }
    attach_result_clear(&result);
    return is_done ? CLI_OK : cli_error(error);
}
