#include "collect/locate.h"

#include "proc/proc.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

pid_t locate_parse_pid(const char *argument)
{
    guint64 pid;
    return argument && g_ascii_string_to_unsigned(argument, 10, 1, INT32_MAX, &pid, NULL) &&
                   !g_file_test(argument, G_FILE_TEST_IS_REGULAR)
               ? (pid_t)pid
               : 0;
}

static bool may_be_trace(const struct proc_mapping *mapping)
{
    return mapping->permissions[3] == 's' && mapping->offset == 0 && mapping->path[0] == '/';
}

// Tries the name as it stands, the name in the process's own root, and the mapping itself, which
// only a privileged user may open.
static char *path_of_mapped_trace(pid_t pid, pid_t own_pid, const struct proc_mapping *mapping,
                                  GError **error)
{
    g_autofree char *root = proc_path(pid, "root");
    g_autofree char *mapped = proc_path(pid, "map_files");
    g_autofree char *in_root = g_strconcat(root, mapping->path, NULL);
    g_autofree char *by_address =
        g_strdup_printf("%s/%" PRIx64 "-%" PRIx64, mapped, mapping->start, mapping->end);
    const char *paths[] = {mapping->path, in_root, by_address};
    for (size_t i = mapping->deleted ? 2 : 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(TraceFile) file = trace_file_open(paths[i], TRACE_READ, NULL);
        if (file && file->status.st_ino == mapping->inode && trace_file_is_held(file) &&
            file->header.process.pid == (uint32_t)own_pid)
            return g_strdup(paths[i]);
    }
    if (!*error && g_str_has_suffix(mapping->path, WIRE_SUFFIX) && access(by_address, R_OK) != 0)
        trace_fail(error, TRACE_ERROR_REFUSED,
                   "process %d writes its trace to %s, which %s: try again as root", pid,
                   mapping->path, mapping->deleted ? "was deleted" : "this user cannot open");
    return NULL;
}

// NULL without an error: the process has no trace.
static char *mapped_trace(pid_t pid, pid_t own_pid, GError **error)
{
    g_autoptr(GArray) mappings = proc_read_mappings(pid, PROC_MAPS, error);
    for (size_t i = 0; mappings && i < mappings->len; i++) {
        const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, i);
        char *path =
            may_be_trace(mapping) ? path_of_mapped_trace(pid, own_pid, mapping, error) : NULL;
        if (path)
            return path;
    }
    return NULL;
}

// With LD_PRELOAD exported, the newest trace is always the reader's own.
static bool is_of_this_tool(const struct located_trace *trace)
{
    return strcmp(trace->name, "malltrace") == 0;
}

// `pid` is 0 for any.
static char *newest_in(char **directories, pid_t pid, bool running_only)
{
    g_autoptr(GPtrArray) found = locate_all(directories, NULL);
    for (size_t i = found->len; i-- > 0;) {
        const struct located_trace *trace = found->pdata[i];
        bool named = pid ? trace->pid == (uint32_t)pid : !is_of_this_tool(trace);
        bool running = trace->state == TRACE_RUNNING && !trace->packed;
        if (named && (running || !running_only))
            return g_strdup(trace->path);
    }
    return NULL;
}

static char *fail_not_found(char **directories, const char *subject, GError **error)
{
    g_autofree char *places = g_strjoinv(", ", directories);
    trace_fail(error, TRACE_ERROR_NOT_FOUND,
               "%s no trace that this user can read in %s: name the file, or record one with "
               "'malltrace run -- COMMAND'",
               subject, places);
    return NULL;
}

char *locate_trace_of(pid_t pid, GError **error)
{
    g_auto(GStrv) directories = locate_directories();
    g_autoptr(GError) cause = NULL;
    struct proc_status status;
    bool alive = proc_read_status(pid, &status, NULL) && (status.has_rss || status.state != 'Z');
    char *path = alive ? mapped_trace(pid, status.own_pid, &cause) : NULL;
    // The mappings of a process that changed its uid are hidden even from its owner.
    if (!path && (!alive || cause))
        path = newest_in(directories, pid, alive);
    if (path)
        return path;
    if (!alive) {
        g_autofree char *subject = g_strdup_printf("there is no process %d, and it left", pid);
        return fail_not_found(directories, subject, error);
    }
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    else
        trace_fail(error, TRACE_ERROR_UNTRACED,
                   "process %d (%s) is not traced: 'malltrace doctor %d' says how to trace it", pid,
                   status.name, pid);
    return NULL;
}

// Someone who set MALLTRACE_DIR means the traces there, or those that `run` left here, even if
// another user's process wrote a newer one to /dev/shm.
static char *newest_trace(GError **error)
{
    g_auto(GStrv) directories = locate_default_directories(true);
    char *path = newest_in(directories, 0, false);
    return path ? path : fail_not_found(directories, "there is", error);
}

char *locate_trace(const char *argument, GError **error)
{
    pid_t pid = locate_parse_pid(argument);
    return !argument ? newest_trace(error) : pid ? locate_trace_of(pid, error) : g_strdup(argument);
}

static bool writes(pid_t pid, const struct trace_file *file)
{
    struct proc_status status;
    if (!proc_read_status(pid, &status, NULL) ||
        (uint32_t)status.own_pid != file->header.process.pid)
        return false;
    g_autoptr(GArray) mappings = proc_read_mappings(pid, PROC_MAPS, NULL);
    for (size_t i = 0; mappings && i < mappings->len; i++) {
        const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, i);
        if (may_be_trace(mapping) && mapping->inode == file->status.st_ino)
            return true;
    }
    return false;
}

pid_t locate_process(const struct trace_file *file)
{
    pid_t pid = (pid_t)file->header.process.pid;
    if (!trace_file_is_held(file))
        return 0;
    if (writes(pid, file))
        return pid;
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid = (pid_t)g_ascii_strtoull(name, NULL, 10);
        if (pid && writes(pid, file))
            return pid;
    }
    return 0;
}
