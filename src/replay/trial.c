#include "replay/trial.h"

#include "analysis/kernel.h"
#include "analysis/timeline.h"
#include "collect/launch.h"
#include "model/open.h"
#include "replay/candidates.h"
#include "replay/interrupt.h"
#include "replay/scratch.h"
#include "replay/script.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct trial {
    char *shim;
    struct spool *scratch;
    pid_t child;
    int errors_fd;
    uint64_t start_ns;
};

struct trial *trial_new(GError **error)
{
    g_autofree char *shim = launch_find_shim(error);
    struct spool *scratch = shim ? scratch_new(error) : NULL;
    if (!scratch)
        return NULL;
    interrupt_defer();
    struct trial *trial = g_new(struct trial, 1);
    *trial = (struct trial){.shim = g_steal_pointer(&shim), .scratch = scratch};
    return trial;
}

void trial_free(struct trial *trial)
{
    scratch_free(trial->scratch);
    g_free(trial->shim);
    g_free(trial);
    interrupt_resume();
}

// Drops each inherited entry that would make a row mean something else than its name says.
static char **without_inherited(char **environment, const struct backend_spec *backend)
{
    char **kept = environment;
    for (char **entry = environment; *entry; entry++) {
        bool steers = candidates_is_setting(*entry) || g_str_has_prefix(*entry, "MALLTRACE_ONLY=");
        if (steers && !g_strv_contains((const char *const *)backend->settings, *entry))
            g_free(*entry);
        else
            *kept++ = *entry;
    }
    *kept = NULL;
    return environment;
}

// Samples are of no use here, but the census comes with them, and judges MADV_FREE.
static char **environment_for(const struct trial *trial, const struct trial_program *program)
{
    char **environment = launch_environment(trial->shim, program->backend);
    if (program->is_worker)
        environment = without_inherited(environment, program->backend);
    environment = g_environ_unsetenv(environment, "MALLTRACE_FULL");
    environment = g_environ_setenv(environment, "MALLTRACE_SAMPLE", "16M", TRUE);
    environment = g_environ_setenv(environment, "MALLTRACE_KEEP", "all", TRUE);
    return g_environ_setenv(environment, "MALLTRACE_DIR", spool_directory(trial->scratch), TRUE);
}

// Between fork and exec.
static void set_up_child(void *context)
{
    const struct trial_program *program = context;
    if (program->show_output)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (program->without_huge_pages)
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

bool trial_start(struct trial *trial, const struct trial_program *program, GError **error)
{
    if (!interrupt_check(error))
        return false;
    trial->errors_fd = program->show_output ? -1 : scratch_open_file(error);
    if (!program->show_output && trial->errors_fd < 0)
        return false;
    g_auto(GStrv) environment = environment_for(trial, program);
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH |
                        (program->is_worker ? 0 : G_SPAWN_LEAVE_DESCRIPTORS_OPEN) |
                        (program->show_output ? 0 : G_SPAWN_STDOUT_TO_DEV_NULL);
    trial->start_ns = trace_clock_ns();
    if (!g_spawn_async_with_pipes_and_fds(
            program->is_worker ? spool_directory(trial->scratch) : NULL,
            (const char *const *)program->argv, (const char *const *)environment, flags,
            set_up_child, (void *)program, program->input_fd, -1, trial->errors_fd,
            &program->readings_fd, &(int){SCRIPT_READINGS_FD}, program->readings_fd >= 0,
            &trial->child, NULL, NULL, NULL, error)) {
        if (trial->errors_fd >= 0)
            close(trial->errors_fd);
        return false;
    }
    interrupt_pass_to(trial->child);
    return true;
}

pid_t trial_child(const struct trial *trial)
{
    return trial->child;
}

static char *read_last_line(int fd)
{
    char text[400];
    off_t end = lseek(fd, 0, SEEK_END), start = MAX(end - (off_t)sizeof text + 1, 0);
    ssize_t length = pread(fd, text, sizeof text - 1, start);
    text[MAX(length, 0)] = '\0';
    const char *line = strrchr(g_strchomp(text), '\n');
    return *text ? g_strdup(line ? line + 1 : text) : NULL;
}

uint64_t trial_peak_rss_bytes(const struct trace *trace, uint64_t until_ns)
{
    g_autoptr(Model) model = model_of_trace(trace, NULL, NULL);
    struct timeline timeline;
    timeline_read(model, &(struct window){0, until_ns, until_ns < trace->duration_ns}, &timeline);
    return timeline.peak_rss_bytes;
}

static void take_largest_trace(struct trial *trial, struct trial_outcome *outcome)
{
    g_auto(GStrv) paths = scratch_list(trial->scratch);
    uint64_t highest_bytes = 0;
    for (char **path = paths; *path; path++) {
        g_autoptr(Trace) trace = trace_open(*path, NULL);
        uint64_t bytes = trace ? trial_peak_rss_bytes(trace, trace->duration_ns) : 0;
        outcome->processes += trace && trace->state != TRACE_REPLACED;
        if (trace && (!outcome->trace || bytes > highest_bytes)) {
            g_clear_pointer(&outcome->trace, trace_free);
            outcome->trace = g_steal_pointer(&trace);
            highest_bytes = bytes;
        }
        unlink(*path);
    }
}

static char *cause_of_failure(int status, const struct trace *trace)
{
    if (WIFSIGNALED(status))
        return g_strdup_printf("was killed by signal %d (%s)", WTERMSIG(status),
                               g_strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status))
        return g_strdup_printf("exited with status %d", WEXITSTATUS(status));
    if (!trace)
        return g_strdup("left no trace, so the preload had no effect; 'malltrace doctor' says why");
    if (trace->header.limits[WIRE_LIMIT_BYPASSED].times)
        return g_strdup("has its own malloc, which no preload can replace");
    if (trace->header.limits[WIRE_LIMIT_BACKEND_DECLINED].times)
        return g_strdup("could not be put on this allocator");
    if (!trial_peak_rss_bytes(trace, trace->duration_ns))
        return g_strdup("could not read its own RSS");
    return NULL;
}

bool trial_finish(struct trial *trial, struct trial_outcome *outcome, GError **error)
{
    *outcome = (struct trial_outcome){0};
    int status = 0;
    while (wait4(trial->child, &status, 0, &outcome->usage) < 0 && errno == EINTR)
        continue;
    outcome->wall_ns = trace_clock_ns() - trial->start_ns;
    interrupt_pass_to(0);
    if (trial->errors_fd >= 0) {
        outcome->last_words = read_last_line(trial->errors_fd);
        close(trial->errors_fd);
    }
    take_largest_trace(trial, outcome);

    g_autofree char *cause = cause_of_failure(status, outcome->trace);
    if (cause)
        outcome->failure = g_strjoin(": ", cause, outcome->last_words, NULL);
    return interrupt_check(error);
}

void trial_outcome_clear(struct trial_outcome *outcome)
{
    g_free(outcome->last_words);
    g_free(outcome->failure);
    g_clear_pointer(&outcome->trace, trace_free);
}

void trial_count_madvise(const struct trace *trace, struct tally_run *run)
{
    g_autoptr(Model) model = model_of_trace(trace, NULL, NULL);
    struct kernel_analysis kernel;
    kernel_analyse(&kernel, model, NULL);
    if (kernel.not_observed)
        return;
    run->figures[RANKING_MADVISE_CALLS] = (double)kernel.madvise.calls;
    run->figures[RANKING_MADVISE_BYTES] = (double)kernel.madvise.bytes;
    if (kernel.readvised_known)
        run->figures[RANKING_READVISED_BYTES] = (double)kernel.readvised_bytes;
}
