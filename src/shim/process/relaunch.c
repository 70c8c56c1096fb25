#include "shim/process/relaunch.h"

#include "shim/backends/backend.h"
#include "shim/base/lookup.h"
#include "shim/base/system.h"
#include "wire/allocators.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define PRELOAD "LD_PRELOAD="
enum { MAX_WORDS = 8192, MAX_INTERPRETER_WORDS = 8 };

static bool is_allocator(const struct link_map *object)
{
    return object != lookup_program() && object != lookup_shim() && object != lookup_libc() &&
           lookup_in(object, "malloc").address;
}

// A library that the program links and that replaces malloc. Its blocks may reach free from its
// own API, so no other allocator can take its place.
static const struct link_map *linked_allocator(void)
{
    const struct link_map *object = lookup_program(), *libc = lookup_libc();
    for (; object && object != libc; object = object->l_next)
        if (is_allocator(object) && lookup_is_linked(object))
            return object;
    return NULL;
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat first = {0}, second = {0};
    return system_call(newfstatat, AT_FDCWD, one, &first, 0) == 0 &&
           system_call(newfstatat, AT_FDCWD, other, &second, 0) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool is_wanted(const struct link_map *object, const char *wanted_path)
{
    enum wire_allocator wanted = wire_allocator_by_name(settings.backend);
    return wanted == WIRE_OTHER_ALLOCATOR ? is_same_file(object->l_name, wanted_path)
                                          : backend_identify(object) == wanted;
}

// The loaded object behind a word of LD_PRELOAD.
static const struct link_map *preloaded_object(const char *word)
{
    const struct link_map *object = lookup_program();
    while (object && strcmp(file_name_of(object->l_name), file_name_of(word)) != 0)
        object = object->l_next;
    return object;
}

static void add_word(char *preload, size_t room, const char *word)
{
    size_t length = strlen(preload);
    if (*word)
        snprintf(preload + length, room - length, "%s%s", length > strlen(PRELOAD) ? ":" : "",
                 word);
}

// The shim, then `allocator`, then the rest as it was. With an allocator given, even an empty one,
// all others are dropped.
static void compose_preload(char *preload, size_t room, const char *shim, const char *old,
                            const char *allocator)
{
    snprintf(preload, room, PRELOAD);
    add_word(preload, room, shim);
    add_word(preload, room, allocator ? allocator : "");
    for (size_t length; (length = strcspn(old += strspn(old, " :"), " :")); old += length) {
        char word[PATH_MAX];
        snprintf(word, sizeof word, "%.*s", (int)length, old);
        const struct link_map *object = preloaded_object(word);
        bool replaced = allocator && (!strcmp(word, allocator) || (object && is_allocator(object)));
        if (object != lookup_shim() && !replaced)
            add_word(preload, room, word);
    }
}

// The kernel put a script's interpreter, and perhaps an option, before the script's path.
static char **without_interpreter(char **argv, const char *path)
{
    char magic[2] = "";
    long fd = system_call(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        system_call(pread64, fd, magic, sizeof magic, 0);
        system_call(close, fd);
    }
    for (size_t i = 1; !memcmp(magic, "#!", 2) && i <= MAX_INTERPRETER_WORDS && argv[i]; i++)
        if (strcmp(argv[i], path) == 0)
            return argv + i;
    return argv;
}

// Through the link's target if that is still the same file, so that the process keeps its name.
static long execute_self(char **argv, char **envp)
{
    char path[PATH_MAX] = "";
    system_call(readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);
    return system_call(execve, is_same_file(path, "/proc/self/exe") ? path : "/proc/self/exe", argv,
                       envp);
}

// The loader, run as a command, removes its own arguments from argv.
static long execute_through_loader(char **envp)
{
    char text[128 * KIB], *argv[MAX_WORDS];
    long length = system_read_file("/proc/self/cmdline", text, sizeof text, 0);
    size_t count = 0;
    if (length < 0)
        return length;
    for (char *word = text; word < text + length; word += strnlen(word, text + length - word) + 1)
        if (count < MAX_WORDS)
            argv[count++] = word;
    if (count == MAX_WORDS || (size_t)length == sizeof text)
        return -E2BIG;
    argv[count] = NULL;
    return execute_self(argv, envp);
}

// By the path it was started with, since that gives the process its name.
static long execute(char **argv, char **envp)
{
    const char *path = (const char *)getauxval(AT_EXECFN);
    if (getauxval(AT_BASE) == 0)
        return execute_through_loader(envp);
    if (path && strncmp(path, "/dev/fd/", 8) != 0)
        system_call(execve, path, without_interpreter(argv, path), envp);
    return execute_self(argv, envp);
}

// Returns the reason that it did not happen. A second relaunch would compose the same LD_PRELOAD,
// so there is no loop.
static const char *relaunch(const struct launch *launch, const char *allocator)
{
    char preload[3 * PATH_MAX], shim[PATH_MAX];
    const char *old = launch_variable(launch, "LD_PRELOAD");
    launch_pinned_library(launch, lookup_shim()->l_name, shim);
    compose_preload(preload, sizeof preload, shim, old ? old : "", allocator);
    if (old && strcmp(preload + strlen(PRELOAD), old) == 0)
        return "it is preloaded, but does not provide malloc";

    size_t count = 0;
    while (launch->envp[count])
        count++;
    char *envp[count + 2];
    count = 0;
    for (char **entry = launch->envp; *entry; entry++)
        if (strncmp(*entry, PRELOAD, strlen(PRELOAD)) != 0)
            envp[count++] = *entry;
    envp[count++] = preload;
    envp[count] = NULL;
    return system_error_text(execute(launch->argv, envp));
}

static bool comes_before(const struct link_map *object, const struct link_map *other)
{
    while (object && object != other)
        object = object->l_next;
    return object != NULL;
}

// Sets *allocator to what has to be preloaded, or to NULL to keep what is.
static bool decide(const struct launch *launch, const struct link_map *current, char *path,
                   size_t room, const char **allocator)
{
    *allocator = NULL;
    if (!*settings.backend)
        return true;
    bool found = wire_locate_backend(settings.backend, launch_variable(launch, "LD_LIBRARY_PATH"),
                                     path, room);
    const struct link_map *linked = linked_allocator();
    if (linked && !is_wanted(linked, path)) {
        *allocator = current == linked ? NULL : "";
        snprintf(path, room,
                 "not switching to %.256s: the program links %s, and two heaps must not mix",
                 settings.backend, file_name_of(linked->l_name));
        return false;
    }
    if (is_wanted(current, path))
        return true;
    *allocator = found ? path : NULL;
    return found;
}

bool relaunch_if_needed(const struct launch *launch)
{
    const struct link_map *shim = lookup_shim();
    const struct link_map *first = lookup_from(lookup_program(), "malloc").object;
    if (first == lookup_program() || !comes_before(shim, lookup_libc()) || getauxval(AT_SECURE))
        return !*settings.backend;

    char text[PATH_MAX];
    const char *allocator;
    bool granted =
        decide(launch, first == shim ? backend.object : first, text, sizeof text, &allocator);
    if (allocator || first != shim) {
        const char *reason = relaunch(launch, allocator);
        if (allocator && granted) {
            system_say("cannot switch to %s: %s", settings.backend, reason);
            return false;
        }
    }
    if (!granted)
        system_say("%s; running on %s", text, file_name_of(backend.object->l_name));
    return granted;
}
