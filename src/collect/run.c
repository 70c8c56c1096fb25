#include "collect/run.h"

#include "collect/collector.h"
#include "collect/filter_trial.h"
#include "collect/launch.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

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
                                  const struct spool *spool, const struct run_options *options)
{
    g_autofree char *budget = backlog_budget(spool);
    char **environment = launch_environment(shim, backend);
    environment = g_environ_setenv(environment, "MALLTRACE_DIR", spool_directory(spool), true);
    environment = g_environ_setenv(environment, "MALLTRACE_KEEP", budget, true);
    environment = options->full ? g_environ_setenv(environment, "MALLTRACE_FULL", "1", true)
                                : g_environ_unsetenv(environment, "MALLTRACE_FULL");
    g_autofree char *safe_filters = filter_trial();
    if (safe_filters)
        environment = g_environ_setenv(environment, SAFE_FILTERS_VARIABLE, safe_filters, true);
    if (options->sample)
        environment = g_environ_setenv(environment, "MALLTRACE_SAMPLE", options->sample, true);
    if (options->only)
        environment = g_environ_setenv(environment, "MALLTRACE_ONLY", options->only, true);
    return environment;
}

static void finish_ended(void *spool)
{
    spool_finish_ended(spool);
}

static void follow(struct command *command, struct spool *spool, const char *name,
                   const struct run_options *options)
{
    enum { STEPS_BEFORE_TELLING = 500 / COLLECTOR_STEP_MS };
    unsigned steps_since_end = 0;
    while (!command->all_ended && !command->let_go) {
        spool_step(spool);
        command_wait(command, COLLECTOR_STEP_MS, finish_ended, spool);
        if (command->ended && ++steps_since_end == STEPS_BEFORE_TELLING && options->on_lingering)
            options->on_lingering(name);
    }
}

struct run_outcome *run_traced(char **argv, const struct run_options *options, GError **error)
{
    const char *asked = options->backend ? options->backend : g_getenv("MALLTRACE_BACKEND");
    g_autoptr(BackendSpec) backend = NULL;
    if (!is_blank(asked) && !(backend = backend_spec_parse(asked, error)))
        return NULL;
    g_autofree char *shim = launch_find_shim(error);
    struct spool *spool = shim && prepare_destination(options->destination, error)
                              ? spool_create(options->destination, error)
                              : NULL;
    if (!spool)
        return NULL;

    struct run_outcome *outcome = g_new0(struct run_outcome, 1);
    outcome->spool_root = g_strdup(spool_root(spool));
    g_autofree char *preload = preloadable(shim, spool);
    g_auto(GStrv) environment = compose_environment(preload, backend, spool, options);
    if (command_start(&outcome->command, argv, environment, &outcome->not_started))
        follow(&outcome->command, spool, argv[0], options);
    if (strcmp(preload, shim) != 0 && !outcome->command.let_go)
        unlink(preload);
    outcome->traces = spool_close(spool);
    return outcome;
}

void run_outcome_free(struct run_outcome *outcome)
{
    g_clear_error(&outcome->not_started);
    g_clear_error(&outcome->traces.trouble);
    g_free(outcome->traces.largest);
    g_free(outcome->spool_root);
    g_free(outcome);
}
