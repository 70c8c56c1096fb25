#include "collect/clean.h"

#include "collect/directories.h"
#include "collect/spool.h"
#include "trace/chunks.h"
#include "wire/retention.h"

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

// A trace that was found, and the count of kept ones that it goes to if it stays.
struct candidate {
    const struct located_trace *found;
    size_t *kept;
};

// The shim's policy leaves every packed file alone. Those that `run` delivered are clean's to
// judge.
static struct wire_stored_trace describe(const struct trace_file *file, struct candidate *candidate,
                                         bool all, struct clean_outcome *outcome)
{
    g_autofree char *spool = spool_of(file->path);
    struct wire_stored_trace trace = wire_describe_trace(&file->header, false, 0);
    bool is_running = trace_file_is_held(file) || (spool && spool_is_in_use(spool));
    bool is_by_pack = trace_next_chunk(file, TRACE_CHUNK_SYMBOLS, &(struct trace_chunk){0});
    bool is_finished = trace_has_finished(file->state);
    candidate->kept = is_running   ? &outcome->running
                      : is_by_pack ? &outcome->packed
                                   : &outcome->killed;
    trace.is_collected = false;
    // A trace in a spool is one that `run` could not deliver.
    if (is_running || (!all && (is_by_pack || spool)))
        trace.standing = WIRE_PINNED;
    else if (all || is_finished)
        trace.standing = WIRE_FINISHED;
    trace.stored_bytes = MAX(candidate->found->stored_bytes, 1);
    return trace;
}

static void remove_trace(const struct located_trace *trace, bool dry_run,
                         struct clean_outcome *outcome)
{
    if (dry_run || unlink(trace->path) == 0 || errno == ENOENT) {
        g_ptr_array_add(outcome->removed, g_strdup(trace->path));
        outcome->removed_bytes += trace->stored_bytes;
    } else {
        GError *error = NULL;
        trace_fail_errno(&error, "cannot remove %s", trace->path);
        g_ptr_array_add(outcome->failures, error);
    }
}

// As the shim would with MALLTRACE_KEEP=0 and room for any number of traces.
static void clean_directory(char *directory, struct clean_options options,
                            struct clean_outcome *outcome)
{
    g_autoptr(GPtrArray) found = locate_all((char *[]){directory, NULL}, NULL);
    struct candidate *candidates = g_new(struct candidate, found->len);
    struct wire_stored_trace *traces = g_new(struct wire_stored_trace, found->len);
    size_t count = 0;
    for (size_t i = 0; i < found->len; i++) {
        candidates[count].found = found->pdata[i];
        g_autoptr(TraceFile) file =
            trace_file_open(candidates[count].found->path, TRACE_READ, NULL);
        if (!file)
            continue;
        traces[count] = describe(file, &candidates[count], options.all, outcome);
        count++;
    }
    wire_choose_traces(traces, count, &(struct wire_retention){.weight = 1});
    for (size_t i = 0; i < count; i++)
        if (traces[i].stays)
            ++*candidates[i].kept;
        else
            remove_trace(candidates[i].found, options.dry_run, outcome);
    g_free(candidates);
    g_free(traces);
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
    for (char **directory = directories; *directory; directory++) {
        clean_directory(*directory, options, &outcome);
        if (!options.dry_run)
            remove_empty_spools(*directory);
    }
    return outcome;
}

void clean_outcome_clear(struct clean_outcome *outcome)
{
    g_ptr_array_unref(outcome->removed);
    g_ptr_array_unref(outcome->failures);
}
