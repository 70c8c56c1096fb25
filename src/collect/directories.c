#include "collect/directories.h"

#include <string.h>

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

enum { MAX_DIRECTORIES = 5 };

static char **distinct_directories(const char *const names[MAX_DIRECTORIES])
{
    struct stat seen[MAX_DIRECTORIES];
    char **directories = g_new0(char *, MAX_DIRECTORIES + 1);
    for (size_t i = 0, count = 0; i < MAX_DIRECTORIES; i++) {
        if (!names[i] || stat(names[i], &seen[count]) != 0 || !S_ISDIR(seen[count].st_mode))
            continue;
        size_t first = 0;
        while (!is_same_file(&seen[first], &seen[count]))
            first++;
        if (first == count)
            directories[count++] = g_strdup(names[i]);
    }
    return directories;
}

char *locate_chosen_directory(void)
{
    const char *name = g_getenv("MALLTRACE_DIR");
    if (!name || !name[strspn(name, " \t\r\n")])
        return NULL;
    bool at_home = name[0] == '~' && (name[1] == '/' || !name[1]);
    return g_strconcat(at_home ? g_get_home_dir() : "", name + at_home, NULL);
}

char **locate_directories(void)
{
    g_autofree char *chosen = locate_chosen_directory();
    return distinct_directories(
        (const char *[]){chosen, "/dev/shm", g_getenv("TMPDIR"), "/tmp", "."});
}

char **locate_default_directories(bool with_current)
{
    g_autofree char *chosen = locate_chosen_directory();
    const char *current = with_current ? "." : NULL;
    return distinct_directories(
        chosen ? (const char *[MAX_DIRECTORIES]){chosen, current}
               : (const char *[MAX_DIRECTORIES]){"/dev/shm", g_getenv("TMPDIR"), "/tmp", current});
}

bool locate_check_directories(char **directories, GError **error)
{
    for (char **directory = directories; *directory; directory++) {
        g_autoptr(GDir) entries = g_dir_open(*directory, 0, NULL);
        if (!entries)
            return trace_fail_errno(error, "cannot list %s", *directory);
    }
    return true;
}

static void free_located(void *item)
{
    struct located_trace *located = item;
    g_free(located->path);
    g_free(located->name);
    g_free(located->backend);
    g_free(located);
}

static void add_trace(GPtrArray *found, const char *path, GPtrArray *unreadable)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(TraceFile) file = trace_file_open(path, TRACE_READ, &error);
    if (!file) {
        if (unreadable && !g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
            g_ptr_array_add(unreadable, g_steal_pointer(&error));
        return;
    }
    struct located_trace located = {
        .path = g_strdup(path),
        .state = file->state,
        .full = file->header.features & WIRE_FEATURE_FULL,
        .packed = file->header.features & WIRE_FEATURE_PACKED,
        .name = g_strdup(file->header.process.name),
        .backend = g_strdup(trace_backend_name(&file->header.backend)),
        .pid = file->header.process.pid,
        .start_realtime_ns = file->header.process.start_realtime_ns,
        .stored_bytes = (uint64_t)file->status.st_blocks * 512,
    };
    g_ptr_array_add(found, g_memdup2(&located, sizeof located));
}

// Anyone may put a link in /tmp, so a search follows none. A run's traces are two levels down.
static void add_directory(GPtrArray *found, const char *directory, int depth, GPtrArray *unreadable)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        bool is_trace = g_str_has_suffix(name, WIRE_SUFFIX);
        if (!is_trace && !(depth == 0 ? g_str_has_prefix(name, LOCATE_RUN_PREFIX) : depth == 1))
            continue;
        g_autofree char *path =
            strcmp(directory, ".") == 0 ? g_strdup(name) : g_build_filename(directory, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        if (is_trace)
            add_trace(found, path, unreadable);
        else
            add_directory(found, path, depth + 1, unreadable);
    }
}

// Of two files of one process: only the packed one has a full trace's events, and otherwise only
// the other one is up to date.
static int worth(const struct located_trace *trace)
{
    return trace->packed == trace->full;
}

static int by_start(const void *left, const void *right)
{
    const struct located_trace *a = *(void *const *)left, *b = *(void *const *)right;
    uint64_t a_ns = a->start_realtime_ns, b_ns = b->start_realtime_ns;
    if (a_ns != b_ns)
        return a_ns > b_ns ? 1 : -1;
    return worth(a) != worth(b) ? worth(a) - worth(b) : strcmp(a->path, b->path);
}

GPtrArray *locate_all(char **directories, GPtrArray *unreadable)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(free_located);
    for (char **directory = directories; *directory; directory++)
        add_directory(found, *directory, 0, unreadable);
    g_ptr_array_sort(found, by_start);
    return found;
}
