#include "collect/attach/library.h"

#include "collect/attach/fitness.h"
#include "collect/launch.h"
#include "proc/loader.h"
#include "wire/attach.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// Any of them may be full, or mounted noexec.
static const char *const PLACES_FOR_A_COPY[] = {"/tmp", "/dev/shm", "/var/tmp"};

bool library_fail_preloaded(pid_t pid, GError **error)
{
    return inject_fail(error, INJECT_REFUSED,
                       "process %d was started with the shim, which stays until it ends: see "
                       "'malltrace report %d'",
                       pid, pid);
}

bool library_fail_other_release(pid_t pid, GError **error)
{
    return inject_fail(error, INJECT_REFUSED,
                       "process %d has loaded the shim of another release, which stays until it "
                       "ends: use that release's malltrace",
                       pid);
}

bool library_find_control(const struct inject_target *target, uint64_t *control, GError **error)
{
    *control = 0;
    for (guint i = 0; i < target->objects->len && !*control; i++) {
        const struct inject_object *object =
            &g_array_index(target->objects, struct inject_object, i);
        *control = inject_symbol(target, object, WIRE_CONTROL_SYMBOL);
        if ((*control || loader_is_shim(object->path)) && object < target->libc)
            return library_fail_preloaded(target->pid, error);
        if (!*control && loader_is_shim(object->path))
            return library_fail_other_release(target->pid, error);
    }
    return true;
}

struct loading {
    const struct inject_target *target;
    struct inject_loan *loan;
    uint64_t handle;
    char *complaint; // the loader's latest
};

// Before glibc 2.34 these are in libdl, which a program need not have.
static bool call(const struct loading *loading, const char *name, const uint64_t *arguments,
                 uint64_t *result, GError **error)
{
    const struct inject_target *target = loading->target;
    const struct inject_object *object = inject_definer(target, NULL, name);
    if (!object)
        return inject_fail(error, INJECT_REFUSED, "process %d has no %s: it is not linked to libdl",
                           target->pid, name);
    return inject_call(loading->loan, inject_symbol(target, object, name), arguments, result,
                       error);
}

// True unless the call itself failed. Asking for the complaint keeps it from the program.
static bool try_open(struct loading *loading, const char *path, GError **error)
{
    uint64_t name = inject_place_string(loading->loan, path), complaint = 0;
    if (!call(loading, "dlopen", INJECT_ARGUMENTS(name, RTLD_NOW), &loading->handle, error))
        return false;
    if (loading->handle)
        return true;
    if (!call(loading, "dlerror", INJECT_ARGUMENTS(0), &complaint, error))
        return false;
    g_free(loading->complaint);
    loading->complaint = inject_read_string(loading->target, complaint);
    return true;
}

static bool try_copy(struct loading *loading, const char *place, GBytes *shim, GError **error)
{
    g_autofree char *root = proc_path(loading->target->pid, "root");
    g_autofree char *path = g_strconcat(root, place, "/libmalltrace.so.XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return true;
    size_t bytes = g_bytes_get_size(shim);
    bool is_whole =
        write(fd, g_bytes_get_data(shim, NULL), bytes) == (ssize_t)bytes && fchmod(fd, 0444) == 0;
    close(fd);
    bool has_returned = !is_whole || try_open(loading, path + strlen(root), error);
    unlink(path);
    return has_returned;
}

static bool try_copies(struct loading *loading, const char *shim, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(shim, false, error);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
    for (size_t i = 0; bytes && i < G_N_ELEMENTS(PLACES_FOR_A_COPY) && !loading->handle; i++)
        if (!try_copy(loading, PLACES_FOR_A_COPY[i], bytes, error))
            return false;
    return bytes;
}

static bool open_shim(struct loading *loading, GError **error)
{
    pid_t pid = loading->target->pid;
    g_autofree char *shim = launch_find_shim(error);
    if (!shim || (fitness_shares_file(pid, shim) && !try_open(loading, shim, error)) ||
        (!loading->handle && !try_copies(loading, shim, error)))
        return false;
    return loading->handle ||
           inject_fail(error, INJECT_REFUSED, "process %d cannot load %s, or a copy of it: %s", pid,
                       shim,
                       loading->complaint ? loading->complaint : "it sees no place for a copy");
}

bool library_load(const struct inject_target *target, struct inject_loan *loan, uint64_t *control,
                  GError **error)
{
    struct loading loading = {target, loan, 0, NULL};
    uint64_t name = inject_place_string(loan, WIRE_CONTROL_SYMBOL);
    bool is_loaded =
        open_shim(&loading, error) &&
        call(&loading, "dlsym", INJECT_ARGUMENTS(loading.handle, name), control, error);
    g_free(loading.complaint);
    return is_loaded && (*control || library_fail_other_release(target->pid, error));
}
