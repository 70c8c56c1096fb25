#include "cli.h"
#include "verbs.h"

#include "collect/directories.h"
#include "collect/spool.h"
#include "output/text/terminal.h"
#include "trace/chunks.h"
#include "words/units.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static gboolean all, dry_run;

static const GOptionEntry OPTIONS[] = {
    {"all", 'a', 0, G_OPTION_ARG_NONE, &all,
     "Also those of killed processes, and files that 'pack' made", NULL},
    {"dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run, "Only print what would be removed", NULL},
    {0},
};

static const struct cli_syntax SYNTAX = {
    .arguments = "[DIRECTORY...]",
    .summary =
        "Removes the traces of processes that ended in good order, and never that of a running\n"
        "one. Default: in MALLTRACE_DIR, or else in /dev/shm, $TMPDIR and /tmp.",
    .examples = "  malltrace clean\n  malltrace clean --all --dry-run .",
    .options = OPTIONS,
    .most = -1,
};

enum fate { REMOVED, RUNNING, KILLED, PACKED, FAILED, GONE, FATES };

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

static enum fate fate_of(const struct trace_file *file)
{
    g_autofree char *spool = spool_of(file->path);
    if (trace_file_is_held(file) || (spool && spool_is_in_use(spool)))
        return RUNNING;
    if (all)
        return REMOVED;
    if (trace_next_chunk(file, TRACE_CHUNK_SYMBOLS, &(struct trace_chunk){0}))
        return PACKED;
    // A finished trace in a spool is one that `run` could not deliver.
    return file->state == TRACE_EXITED || file->state == TRACE_REPLACED ? (spool ? KILLED : REMOVED)
                                                                        : KILLED;
}

static enum fate clean(const char *path)
{
    g_autoptr(TraceFile) file = trace_file_open(path, TRACE_READ, NULL);
    enum fate fate = file ? fate_of(file) : GONE;
    if (fate != REMOVED)
        return fate;
    if (dry_run) {
        terminal_line(stdout, STYLE_PLAIN, "%s", path);
    } else if (unlink(path) != 0 && errno != ENOENT) {
        cli_note("cannot remove %s: %s", path, g_strerror(errno));
        return FAILED;
    }
    return REMOVED;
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

static void tell_outcome(const size_t counts[FATES], uint64_t bytes)
{
    cli_note("%s %s trace%s, %s", dry_run ? "would remove" : "removed", COUNT(counts[REMOVED]),
             PLURAL(counts[REMOVED]), BYTES(bytes));
    if (counts[RUNNING])
        cli_note("kept %s still in use", COUNT(counts[RUNNING]));
    if (counts[KILLED])
        cli_note("kept %s of killed processes or unfinished runs: --all removes those",
                 COUNT(counts[KILLED]));
    if (counts[PACKED])
        cli_note("kept %s that 'pack' made: --all removes those", COUNT(counts[PACKED]));
    cli_next("list", NULL);
}

int verb_clean(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    g_autoptr(GError) error = NULL;
    if (!locate_check_directories(argv, &error))
        return cli_error(error);
    g_auto(GStrv) directories = argc ? g_strdupv(argv) : locate_default_directories(false);
    g_autoptr(GPtrArray) traces = locate_all(directories, NULL);
    size_t counts[FATES] = {0};
    uint64_t bytes = 0;
    for (size_t i = 0; i < traces->len; i++) {
        const struct located_trace *trace = traces->pdata[i];
        enum fate fate = clean(trace->path);
        counts[fate]++;
        bytes += fate == REMOVED ? trace->status.st_blocks * 512 : 0;
    }
    for (char **directory = directories; *directory && !dry_run; directory++)
        remove_empty_spools(*directory);
    tell_outcome(counts, bytes);
    return counts[FAILED] ? CLI_FAILED : CLI_OK;
}
