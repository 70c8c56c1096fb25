#include "cli.h"
#include "verbs.h"

#include "collect/collector.h"
#include "collect/command.h"
#include "collect/launch.h"
#include "collect/spool.h"
#include "wire/quantity.h"
#include "words/units.h"

#include <signal.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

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

static bool is_blank(const char *text)
{
    return !text || !text[strspn(text, " \t\r\n")];
}

static bool prepare_destination(const char *directory, GError **error)
{
    return (g_mkdir_with_parents(directory, 0777) == 0 && access(directory, W_OK | X_OK) == 0) ||
           trace_fail_errno(error, "cannot leave traces in '%s' (choose another with --dir)",
                            directory);
}

// LD_PRELOAD cannot carry a blank or a colon, so such a path gets another name.
static char *preloadable(const char *shim, const struct spool *spool)
{
    g_autofree char *link = g_build_filename(spool_root(spool), "libmalltrace.so", NULL);
    return strpbrk(shim, " :") && symlink(shim, link) == 0 ? g_steal_pointer(&link)
                                                           : g_strdup(shim);
}

// Finished traces pile up only while processes end faster than they can be packed.
static char *backlog_budget(const struct spool *spool)
{
    struct statvfs space = {0};
    statvfs(spool_root(spool), &space);
    return g_strdup_printf("%" G_GUINT64_FORMAT, (guint64)space.f_blocks * space.f_frsize / 4);
}

static char **compose_environment(const char *shim, const struct backend_spec *backend,
                                  const struct spool *spool)
{
    g_autofree char *budget = backlog_budget(spool);
    char **environment = launch_environment(shim, backend);
    environment = g_environ_setenv(environment, "MALLTRACE_DIR", spool_directory(spool), true);
    environment = g_environ_setenv(environment, "MALLTRACE_KEEP", budget, true);
    environment = flags.full ? g_environ_setenv(environment, "MALLTRACE_FULL", "1", true)
                             : g_environ_unsetenv(environment, "MALLTRACE_FULL");
    if (flags.sample)
        environment = g_environ_setenv(environment, "MALLTRACE_SAMPLE", flags.sample, true);
    if (flags.only)
        environment = g_environ_setenv(environment, "MALLTRACE_ONLY", flags.only, true);
    return environment;
}

static void follow(struct command *command, struct spool *spool, const char *name)
{
    enum { STEPS_BEFORE_TELLING = 500 / COLLECTOR_STEP_MS };
    unsigned steps_since_end = 0;
    while (!command->all_ended && !command->let_go) {
        spool_step(spool);
        command_wait(command, COLLECTOR_STEP_MS);
        if (command->ended && ++steps_since_end == STEPS_BEFORE_TELLING && !flags.quiet)
            cli_note("%s has ended; following what it left running (Ctrl-C lets go of that)", name);
    }
}

static void tell_outcome(const struct spool_outcome *outcome, const char *root, const char *name)
{
    if (outcome->trouble)
        cli_error(outcome->trouble);
    if (outcome->kept)
        cli_note("%zu trace%s could not be moved, and stay%s under %s", outcome->kept,
                 PLURAL(outcome->kept), outcome->kept == 1 ? "s" : "", root);
    if (outcome->running)
        cli_note("%zu running process%s will go on tracing under %s", outcome->running,
                 outcome->running == 1 ? "" : "es", root);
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

static int trace_command(char **argv, const char *shim, const struct backend_spec *backend,
                         struct spool *spool)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *root = g_strdup(spool_root(spool));
    g_autofree char *preload = preloadable(shim, spool);
    g_auto(GStrv) environment = compose_environment(preload, backend, spool);
    struct command command;
    bool started = command_start(&command, argv, environment, &error);
    if (started)
        follow(&command, spool, argv[0]);
    if (strcmp(preload, shim) != 0 && !command.let_go)
        unlink(preload);
    struct spool_outcome outcome = spool_close(spool);
    if (!started) {
        cli_error(error);
        return g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT) ? NOT_FOUND
                                                                        : CANNOT_EXECUTE;
    }
    if (WIFSIGNALED(command.wait_status) && !flags.quiet)
        cli_note("%s ended by signal %d (%s)", argv[0], WTERMSIG(command.wait_status),
                 g_strsignal(WTERMSIG(command.wait_status)));
    tell_outcome(&outcome, root, argv[0]);
    g_free(outcome.largest);
    g_clear_error(&outcome.trouble);
    return exit_status_of(&command);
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
    const char *asked = flags.backend ? flags.backend : g_getenv("MALLTRACE_BACKEND");
    g_autoptr(BackendSpec) backend = is_blank(asked) ? NULL : backend_spec_parse(asked, &error);
    g_autofree char *shim = error ? NULL : launch_find_shim(&error);
    struct spool *spool = shim && prepare_destination(flags.directory, &error)
                              ? spool_create(flags.directory, &error)
                              : NULL;
    return spool ? trace_command(argv, shim, backend, spool) : cli_error(error);
}
