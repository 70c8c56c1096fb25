#include "cli.h"
#include "verbs.h"

#include "collect/launch.h"
#include "collect/run.h"
#include "wire/quantity.h"
#include "words/units.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

// As in a shell.
enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 };

static struct {
    char *backend, *directory, *sample, *only;
    gboolean full, quiet;
} flags;

static const GOptionEntry OPTIONS[] = {
    {"backend", 'b', 0, G_OPTION_ARG_FILENAME, &flags.backend,
     "glibc, jemalloc, tcmalloc, mimalloc or a library, and any settings", "B[:NAME=VALUE]"},
    {"dir", 'd', 0, G_OPTION_ARG_FILENAME, &flags.directory,
     "Leave the traces here (default: the current directory)", "DIRECTORY"},
    {"full", 0, 0, G_OPTION_ARG_NONE, &flags.full, "Record every allocation and free, for replay",
     NULL},
    {"sample", 0, 0, G_OPTION_ARG_FILENAME, &flags.sample,
     "Mean bytes between samples (default: 512K; 1: every block; 0: none)", "SIZE"},
    {"only", 0, 0, G_OPTION_ARG_FILENAME, &flags.only, "Trace only the programs with these names",
     "NAME,..."},
    CLI_NO_ARGUMENTS,
    {"quiet", 'q', 0, G_OPTION_ARG_NONE, &flags.quiet, "Print only what goes wrong", NULL},
    {0},
};

static const struct cli_syntax SYNTAX = {
    .arguments = "-- COMMAND...",
    .summary =
        "Runs a command under the tracer, and leaves a trace of each process that it starts.\n"
        "Waits for its daemons too, passes signals on, and exits with its status.",
    .examples = "  malltrace run -- mariadbd --user=mysql\n"
                "  malltrace run --backend glibc:MALLOC_ARENA_MAX=2 --dir traces -- ./server",
    .options = OPTIONS,
    .least = 1,
    .most = -1,
    .takes_command = true,
};

static void tell_lingering(const char *name)
{
    cli_note("%s has ended; following what it left running (Ctrl-C lets go of that)", name);
}

static void tell_outcome(const struct run_outcome *run, const char *name)
{
    const struct spool_outcome *outcome = &run->traces;
    if (WIFSIGNALED(run->command.wait_status) && !flags.quiet)
        cli_note("%s ended by signal %d (%s)", name, WTERMSIG(run->command.wait_status),
                 g_strsignal(WTERMSIG(run->command.wait_status)));
    if (outcome->trouble)
        cli_error(outcome->trouble);
    if (outcome->kept)
        cli_note("%zu trace%s could not be moved, and stay%s under %s", outcome->kept,
                 PLURAL(outcome->kept), outcome->kept == 1 ? "s" : "", run->spool_root);
    if (outcome->running)
        cli_note("%zu running process%s will go on tracing under %s", outcome->running,
                 outcome->running == 1 ? "" : "es", run->spool_root);
    if (!outcome->largest) {
        cli_note("%s left no trace", name);
        cli_next("doctor", name);
    } else if (!flags.quiet) {
        if (outcome->delivered)
            cli_note("left %s trace%s in %s", COUNT(outcome->delivered), PLURAL(outcome->delivered),
                     strcmp(flags.directory, ".") ? flags.directory : "the current directory");
        cli_next("report", outcome->largest);
    }
}

// A shell breaks out of a loop only if its command died of the Ctrl-C itself.
static int exit_status_of(const struct command *command)
{
    int number = WIFSIGNALED(command->wait_status) ? WTERMSIG(command->wait_status) : 0;
    if (number == SIGINT && command->interrupted) {
        sigset_t all;
        sigfillset(&all);
        (void)raise(SIGINT);
        sigprocmask(SIG_UNBLOCK, &all, NULL);
    }
    return launch_exit_status(command->wait_status);
}

int verb_run(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    uint64_t sample_bytes;
    if (flags.sample && !wire_parse_bytes(flags.sample, &sample_bytes))
        return cli_usage_error("--sample '%s' is not a size such as 512K or 1M", flags.sample);
    if (!flags.directory || !flags.directory[0])
        flags.directory = ".";

    g_autoptr(GError) error = NULL;
    struct run_options options = {
        .backend = flags.backend,
        .destination = flags.directory,
        .sample = flags.sample,
        .only = flags.only,
        .full = flags.full,
        .on_lingering = flags.quiet ? NULL : tell_lingering,
    };
    g_autoptr(RunOutcome) outcome = run_traced(argv, &options, &error);
    if (!outcome)
        return cli_error(error);
    if (outcome->not_started) {
        cli_error(outcome->not_started);
        return g_error_matches(outcome->not_started, G_FILE_ERROR, G_FILE_ERROR_NOENT)
                   ? NOT_FOUND
                   : CANNOT_EXECUTE;
    }
    tell_outcome(outcome, argv[0]);
    return exit_status_of(&outcome->command);
}
