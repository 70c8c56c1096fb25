#include "collect/clean.h"

#include "collect/directories.h"
#include "collect/spool.h"
#include "trace/chunks.h"

#include <errno.h>
#include <unistd.h>

// The root of the spool that a trace lies in, or NULL.
static char *spool_of(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    for (int level = 0; level < 2; level++) {
        g_autofree char *name = g_path_get_basename(directory);
        if (g_str_has_prefix(name, LOCATE_RUN_PREFIX))
            return g_steal_pointer(&directory);
        g_autofree char *inner = directory;
        directory = g_path_get_dirname(inner);
    }
    return NULL;
}

// The count of kept traces that this one belongs to, or NULL if it may go.
static size_t *reason_to_keep(const struct trace_file *file, bool all,
                              struct clean_outcome *outcome)
{
    g_autofree char *spool = spool_of(file->path);
    if (trace_file_is_held(file) || (spool && spool_is_in_use(spool)))
        return &outcome->running;
    if (all)
        return NULL;
    if (trace_next_chunk(file, TRACE_CHUNK_SYMBOLS, &(struct trace_chunk){0}))
        return &outcome->packed;
    // A finished trace in a spool is one that `run` could not deliver.
    bool finished = file->state == TRACE_EXITED || file->state == TRACE_REPLACED;
    return finished && !spool ? NULL : &outcome->killed;
}

static void clean(const struct located_trace *trace, struct clean_options options,
                  struct clean_outcome *outcome)
{
    g_autoptr(TraceFile) file = trace_file_open(trace->path, TRACE_READ, NULL);
    if (!file)
        return;
    size_t *kept = reason_to_keep(file, options.all, outcome);
    if (kept) {
        ++*kept;
    } else if (options.dry_run || unlink(trace->path) == 0 || errno == ENOENT) {
        g_ptr_array_add(outcome->removed, g_strdup(trace->path));
        outcome->removed_bytes += trace->stored_bytes;
    } else {
        GError *error = NULL;
        trace_fail_errno(&error, "cannot remove %s", trace->path);
        g_ptr_array_add(outcome->failures, error);
    }
}

// Only rmdir is used, so whatever a spool still holds keeps it there.
static void remove_empty_spools(const char *directory)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *root = g_build_filename(directory, name, NULL);
        if (!g_str_has_prefix(name, LOCATE_RUN_PREFIX) ||
            g_file_test(root, G_FILE_TEST_IS_SYMLINK) || spool_is_in_use(root))
            continue;
        g_autoptr(GDir) inner = g_dir_open(root, 0, NULL);
        while (inner && (name = g_dir_read_name(inner))) {
            g_autofree char *path = g_build_filename(root, name, NULL);
            rmdir(path);
        }
        rmdir(root);
    }
}

struct clean_outcome clean_directories(char **directories, struct clean_options options)
{
    struct clean_outcome outcome = {
        .removed = g_ptr_array_new_with_free_func(g_free),
        .failures = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free),
    };
    g_autoptr(GPtrArray) traces = locate_all(directories, NULL);
    for (size_t i = 0; i < traces->len; i++)
        clean(traces->pdata[i], options, &outcome);
    for (char **directory = directories; *directory && !options.dry_run; directory++)
        remove_empty_spools(*directory);
    return outcome;
}

void clean_outcome_clear(struct clean_outcome *outcome)
{
    g_ptr_array_unref(outcome->removed);
    g_ptr_array_unref(outcome->failures);
}
