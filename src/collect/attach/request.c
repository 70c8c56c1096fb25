#include "collect/attach/request.h"

#include "collect/attach/fitness.h"
#include "collect/directories.h"
#include "wire/less.h"
#include "wire/secrets.h"
#include "words/arguments.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

// Those of the tool's own variables that apply to an attach.
static const char *const PASSED_ON[] = {"MALLTRACE_SAMPLE", "MALLTRACE_KEEP", "MALLTRACE_SHARE"};

// An entry that does not fit is left out. The list must have been zeros.
static void append(char *list, size_t room, const char *entry)
{
    size_t used = 0;
    while (list[used])
        used += strlen(list + used) + 1;
    if (used + strlen(entry) + 2 <= room)
        g_strlcpy(list + used, entry, room - used);
}

static bool choose_directory(struct wire_request *request, pid_t pid, const char *given,
                             GError **error)
{
    g_autofree char *chosen = given ? g_strdup(given) : locate_chosen_directory();
    if (!chosen)
        return true;
    if (!realpath(chosen, request->directory))
        return inject_fail(error, INJECT_REFUSED, "cannot put a trace in '%s': %s", chosen,
                           g_strerror(errno));
    if (!g_file_test(request->directory, G_FILE_TEST_IS_DIR))
        return inject_fail(error, INJECT_REFUSED, "cannot put a trace in '%s': %s", chosen,
                           g_strerror(ENOTDIR));
    return fitness_shares_file(pid, request->directory) ||
           inject_fail(error, INJECT_REFUSED,
                       "process %d does not see %s, since it has mounts of its own: name another "
                       "--dir, or none",
                       pid, request->directory);
}

static void describe_process(struct wire_process *identity, const struct process *process)
{
    g_autofree char *name = g_path_get_basename(process->program->path);
    g_strlcpy(identity->name, name, sizeof identity->name);
    g_strlcpy(identity->executable, process->program->path, sizeof identity->executable);
    if (arguments_are_kept())
        wire_mask_list(process->arguments, identity->arguments, sizeof identity->arguments);
    for (char **variable = process->environment; *variable; variable++)
        if (wire_is_recorded_variable(*variable))
            append(identity->settings, sizeof identity->settings, *variable);
    for (guint i = 0; i < process->mappings->len; i++) {
        const struct proc_mapping *mapping =
            &g_array_index(process->mappings, struct proc_mapping, i);
        if (g_str_equal(mapping->path, "[stack]"))
            identity->main_stack_end = mapping->end;
    }
}

bool request_fill(struct wire_request *request, const struct inject_target *target,
                  struct attach_wish wish, GError **error)
{
    request->duration_ns = wish.duration_ns;
    describe_process(&request->process, target->process);
    for (size_t i = 0; i < G_N_ELEMENTS(PASSED_ON); i++) {
        g_autofree char *entry = g_strconcat(PASSED_ON[i], "=", g_getenv(PASSED_ON[i]), NULL);
        append(request->variables, sizeof request->variables, entry);
    }
    return choose_directory(request, target->pid, wish.directory, error);
}

void request_read_counters(pid_t pid, struct wire_attachment *attachment)
{
    struct proc_status status = {0};
    struct timespec now;
    proc_read_status(pid, &status, NULL);
    clock_gettime(CLOCK_BOOTTIME, &now);
    uint64_t now_ns = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
    *attachment = (struct wire_attachment){
        .age_ns = MAX(wire_less(now_ns, status.start_boottime_ns), 1),
        .user_ns = status.user_ns,
        .system_ns = status.system_ns,
        .minor_faults = status.minor_faults,
        .rss_peak_bytes = status.rss_peak_bytes,
    };
}
