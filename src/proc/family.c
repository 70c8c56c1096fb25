#include "proc/family.h"

#include "proc/proc.h"
#include "trace/error.h"
#include "wire/memory_limit.h"

#include <unistd.h>

static GArray *pids_new(void)
{
    return g_array_new(false, false, sizeof(pid_t));
}

static void add_pid(GArray *pids, const char *text)
{
    pid_t pid = (pid_t)g_ascii_strtoull(text, NULL, 10);
    if (pid > 0 && pid != getpid())
        g_array_append_val(pids, pid);
}

static GArray *all_pids(void)
{
    GArray *pids = pids_new();
    g_autoptr(GDir) entries = g_dir_open("/proc", 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        add_pid(pids, name);
    return pids;
}

GArray *family_of_tree(pid_t root, GError **error)
{
    struct proc_status status;
    if (!proc_read_status(root, &status, NULL)) {
        trace_fail(error, TRACE_ERROR_NOT_FOUND, "there is no process %d", root);
        return NULL;
    }
    g_autoptr(GArray) all = all_pids();
    pid_t *parents = g_new0(pid_t, all->len + 1);
    for (guint i = 0; i < all->len; i++)
        if (proc_read_status(g_array_index(all, pid_t, i), &status, NULL))
            parents[i] = status.parent_pid;
    GArray *tree = pids_new();
    g_array_append_val(tree, root);
    for (guint next = 0; next < tree->len; next++)
        for (guint i = 0; i < all->len; i++)
            if (parents[i] == g_array_index(tree, pid_t, next)) {
                g_array_append_val(tree, g_array_index(all, pid_t, i));
                parents[i] = 0;
            }
    g_free(parents);
    return tree;
}

GArray *family_of_unit(const char *unit)
{
    g_autoptr(GArray) all = all_pids();
    GArray *members = pids_new();
    for (guint i = 0; i < all->len; i++) {
        g_autofree char *path = g_strdup_printf("/proc/%d/cgroup", g_array_index(all, pid_t, i));
        g_autofree char *text = NULL;
        g_auto(GStrv) groups =
            g_strsplit_set(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "/\n", -1);
        GStrv group = groups;
        while (*group && !g_pattern_match_simple(unit, *group))
            group++;
        if (*group)
            g_array_append_val(members, g_array_index(all, pid_t, i));
    }
    return members;
}

// A cgroup below may be removed meanwhile, so only the first one's error counts.
static bool add_cgroup(GArray *pids, const char *directory, GError **error)
{
    g_autofree char *list = g_build_filename(directory, "cgroup.procs", NULL), *text = NULL;
    if (!g_file_get_contents(list, &text, NULL, error))
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (GStrv line = lines; *line; line++)
        add_pid(pids, *line);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *below = g_build_filename(directory, name, NULL);
        if (!g_file_test(below, G_FILE_TEST_IS_SYMLINK))
            add_cgroup(pids, below, NULL);
    }
    return true;
}

GArray *family_of_cgroup(const char *path, GError **error)
{
    static const char *const ROOTS[] = {"", WIRE_CGROUP_ROOT "/memory", WIRE_CGROUP_ROOT};
    const char *listed =
        g_regex_match_simple("^\\d+:[^:/]*:/", path, 0, 0) ? strchr(path, '/') : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(ROOTS); i++) {
        g_autofree char *directory = g_build_filename(ROOTS[i], listed ? listed : path, NULL);
        g_autofree char *list = g_build_filename(directory, "cgroup.procs", NULL);
        if (access(list, F_OK) != 0 && errno != EACCES)
            continue;
        g_autoptr(GArray) pids = pids_new();
        return add_cgroup(pids, directory, error) ? g_steal_pointer(&pids) : NULL;
    }
    trace_fail(error, TRACE_ERROR_NOT_FOUND,
               "there is no cgroup %s, here or under " WIRE_CGROUP_ROOT, path);
    return NULL;
}
