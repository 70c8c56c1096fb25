#include "collect/launch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static const char SHIM[] = "libmalltrace.so";

char *launch_find_companion(const char *name, GError **error)
{
    static const char *const places[] = {".", MALLTRACE_BINDIR_TO_LIBDIR, "../lib", "../lib64"};
    g_autofree char *tool = g_file_read_link("/proc/self/exe", error);
    if (!tool)
        return NULL;
    g_autofree char *directory = g_path_get_dirname(tool);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *place = g_canonicalize_filename(places[i], directory);
        g_autofree char *path = g_build_filename(place, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    g_autofree char *libdir = g_canonicalize_filename(MALLTRACE_BINDIR_TO_LIBDIR, directory);
    trace_fail(error, TRACE_ERROR_NOT_FOUND,
               "cannot find %s in %s or %s: build or install malltrace again", name, directory,
               libdir);
    return NULL;
}

char *launch_find_shim(GError **error)
{
    return launch_find_companion(SHIM, error);
}

static bool is_allocator(const char *file_name)
{
    for (const struct wire_allocator_info *info = wire_allocators; info->name; info++) {
        g_autofree char *prefix = g_strconcat("lib", info->name, NULL);
        if (g_str_has_prefix(file_name, prefix))
            return true;
    }
    return false;
}

static char *compose_preload(const char *shim, const struct backend_spec *backend)
{
    g_autoptr(GPtrArray) libraries = g_ptr_array_new();
    if (shim)
        g_ptr_array_add(libraries, (char *)shim);
    if (backend && backend->library[0])
        g_ptr_array_add(libraries, backend->library);
    const char *preload = g_getenv("LD_PRELOAD");
    g_auto(GStrv) inherited = g_strsplit_set(preload ? preload : "", " :", -1);
    for (char **library = inherited; *library; library++) {
        g_autofree char *file_name = g_path_get_basename(*library);
        if (**library && !g_str_has_prefix(file_name, SHIM) &&
            !(backend && is_allocator(file_name)))
            g_ptr_array_add(libraries, *library);
    }
    g_ptr_array_add(libraries, NULL);
    return g_strjoinv(":", (char **)libraries->pdata);
}

static char **set_or_unset(char **environment, const char *name, const char *value)
{
    return value && *value ? g_environ_setenv(environment, name, value, true)
                           : g_environ_unsetenv(environment, name);
}

char **launch_environment(const char *shim, const struct backend_spec *backend)
{
    g_autofree char *preload = compose_preload(shim, backend);
    char **environment = set_or_unset(g_get_environ(), "LD_PRELOAD", preload);
    if (!backend)
        return environment;
    const char *name = backend->allocator == WIRE_OTHER_ALLOCATOR
                           ? backend->library
                           : wire_allocator_info(backend->allocator)->name;
    environment = set_or_unset(environment, "MALLTRACE_BACKEND", shim ? name : NULL);
    for (char **setting = backend->settings; *setting; setting++) {
        g_auto(GStrv) halves = g_strsplit(*setting, "=", 2);
        environment = g_environ_setenv(environment, halves[0], halves[1], true);
    }
    return environment;
}

int launch_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
