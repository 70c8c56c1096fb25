#include "collect/attach/fitness.h"

#include "inject/task.h"

#include <pthread.h>
#include <sys/stat.h>

// The loader's state is private, but its locks are within this much of it in every version.
enum { LOADER_STATE_BYTES = 4096 };
enum { LOADER_LOOKS = 1000, LOADER_PAUSE_US = 250 };

bool fitness_shares_file(pid_t pid, const char *path)
{
    g_autofree char *root = proc_path(pid, "root"), *their_path = g_strconcat(root, path, NULL);
    struct stat ours, theirs;
    return stat(path, &ours) == 0 && stat(their_path, &theirs) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

static bool check_libc(const struct inject_target *target, GError **error)
{
    return !*target->process->root || fitness_shares_file(target->pid, target->libc->path) ||
           inject_fail(error, INJECT_REFUSED,
                       "process %d has a root and a libc of its own, as in a container: install "
                       "malltrace there, and attach from inside",
                       target->pid);
}

// A library that defines malloc and no signature is a wrapper, a sanitizer or a stranger.
static bool check_allocator(const struct inject_target *target, enum wire_allocator *allocator,
                            GError **error)
{
    const struct inject_object *object = inject_definer(target, NULL, "malloc");
    if (object && !*object->path)
        return inject_fail(error, INJECT_REFUSED,
                           "process %d has its own malloc, whose calls no tracer can reach",
                           target->pid);
    for (const struct wire_allocator_info *info = wire_allocators; object && info->name; info++)
        if (inject_symbol(target, object, info->signature)) {
            *allocator = info->id;
            return true;
        }
    return inject_fail(error, INJECT_REFUSED,
                       "process %d takes malloc from %s, on which attaching has not been tested",
                       target->pid, object ? object->path : "nowhere");
}

// Only the borrowed thread's filters are read, and the shim will run on every thread.
static bool check_filters_alike(pid_t pid, GError **error)
{
    g_autoptr(GArray) tasks = tasks_read(pid);
    const struct task *first = NULL;
    for (guint i = 0; i < tasks->len; i++) {
        const struct task *task = &g_array_index(tasks, struct task, i);
        if (task->state == 'Z' || task->state == 'X')
            continue;
        first = first ? first : task;
        if (task->seccomp_mode != first->seccomp_mode ||
            task->seccomp_filters != first->seccomp_filters)
            return inject_fail(error, INJECT_REFUSED,
                               "threads %d and %d of process %d have different seccomp filters, "
                               "which could kill it for a call of the shim's",
                               first->tid, task->tid, pid);
    }
    return true;
}

bool fitness_check(const struct inject_target *target, enum wire_allocator *allocator,
                   GError **error)
{
    return check_libc(target, error) && check_allocator(target, allocator, error) &&
           check_filters_alike(target->pid, error);
}

// Mistaking other words for a lock would only refuse.
static bool has_held_lock(const char *state)
{
    pthread_mutex_t mutex;
    for (size_t at = 0; at + sizeof mutex <= LOADER_STATE_BYTES; at += sizeof(void *)) {
        memcpy(&mutex, state + at, sizeof mutex);
        if (mutex.__data.__kind == PTHREAD_MUTEX_RECURSIVE && mutex.__data.__owner > 0 &&
            mutex.__data.__count > 0 && mutex.__data.__nusers == 1 &&
            (mutex.__data.__lock == 1 || mutex.__data.__lock == 2))
            return true;
    }
    return false;
}

bool fitness_await_loader(const struct inject_target *target, GError **error)
{
    const struct inject_object *loader = inject_definer(target, NULL, "_rtld_global");
    uint64_t address = loader ? inject_symbol(target, loader, "_rtld_global") : 0;
    for (int look = 0; look < LOADER_LOOKS; look++) {
        char state[LOADER_STATE_BYTES];
        if (!inject_read(target, address, state, sizeof state))
            return inject_fail(error, INJECT_REFUSED,
                               "cannot read the loader's state in process %d", target->pid);
        if (!has_held_lock(state))
            return true;
        g_usleep(LOADER_PAUSE_US);
    }
    return inject_fail(error, INJECT_BUSY,
                       "a thread of process %d is loading a library, or walking the list of them: "
                       "try again",
                       target->pid);
}
