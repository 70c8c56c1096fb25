// Checks of what the shim needs, among the files that the program sees.
#include "doctor/checks.h"

#include "collect/launch.h"
#include "proc/loader.h"
#include "wire/unwinder.h"

static struct binary *inspect_in_root(const struct start *start, const char *path)
{
    g_autofree char *seen_from_here = path ? g_strconcat(start->root, path, NULL) : NULL;
    return seen_from_here ? binary_inspect(seen_from_here, NULL) : NULL;
}

// For a shim that is not in the program's root yet, the one that would be copied there.
static struct binary *inspect_shim(const struct start *start)
{
    g_autofree char *own = start->shim_path ? NULL : launch_find_shim(NULL);
    return own ? binary_inspect(own, NULL) : inspect_in_root(start, start->shim_path);
}

static bool is_on_glibc(const struct start *start)
{
    return start->program->kind == BINARY_ELF && start->program->interpreter &&
           strstr(start->program->interpreter, "ld-linux");
}

// A program that brings its own glibc names a loader in the same directory.
static char *find_library(const struct start *start, const char *name)
{
    g_autofree char *directory = g_path_get_dirname(start->program->interpreter);
    g_autofree char *beside = g_build_filename(directory, name, NULL);
    char *path = loader_find(beside, start->command.environment, start->root);
    return path ? path : loader_find(name, start->command.environment, start->root);
}

static bool say_unmet_need(const struct start *start, const struct binary *shim, const char *name,
                           struct remark *remark)
{
    g_autofree char *path = find_library(start, name);
    if (!path)
        return remark_say(remark, "The shim needs %s, which is not there, so %s would not start.",
                          name, start->name);
    struct binary *libc = g_str_equal(name, "libc.so.6") ? inspect_in_root(start, path) : NULL;
    if (libc && libc->offers_glibc && libc->offers_glibc < shim->needs_glibc)
        remark_say(remark, "The shim needs glibc 2.%u, and %s is older, so %s would not start.",
                   shim->needs_glibc, path, start->name);
    binary_free(libc);
    return remark->text != NULL;
}

bool check_shim_needs(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    struct binary *shim = is_on_glibc(start) && !diagnosis->trace_path ? inspect_shim(start) : NULL;
    bool is_for_it = shim && shim->machine == start->program->machine;
    for (guint i = 0; is_for_it && i < shim->needed->len && !remark->text; i++)
        say_unmet_need(start, shim, shim->needed->pdata[i], remark);
    binary_free(shim);
    return remark->text &&
           remark_cure(remark, "Use the shim of a current malltrace, which needs only glibc 2.28.");
}

bool check_no_libunwind(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    if (!is_on_glibc(start))
        return false;
    const char *asked = start_variable(start, "LD_LIBRARY_PATH");
    g_autofree char *beside = start->shim_path ? g_path_get_dirname(start->shim_path) : NULL;
    g_autofree char *list = g_strjoin(":", asked ? asked : "", WIRE_UNWINDER_PATH, beside, NULL);
    g_auto(GStrv) directories = g_strsplit(list, ":", -1);
    for (GStrv directory = directories; *directory; directory++) {
        g_autofree char *path = g_strconcat(start->root, *directory, "/" WIRE_UNWINDER, NULL);
        if (**directory == '/' && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return false;
    }
    return remark_say(remark, WIRE_UNWINDER " is not there, so the trace has no call stacks.") &&
           remark_cure(remark,
                       "Install libunwind8 or libunwind, or put that file beside the shim.");
}
