#include "wire/allocators.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#if defined(__x86_64__)
#define MULTIARCH "x86_64-linux-gnu"
#define MACHINE EM_X86_64
#elif defined(__aarch64__)
#define MULTIARCH "aarch64-linux-gnu"
#define MACHINE EM_AARCH64
#endif

static const char SYSTEM_PATH[] =
    "/usr/local/lib:/usr/local/lib64:/usr/lib/" MULTIARCH ":/lib/" MULTIARCH ":/usr/lib64:/usr/lib";

const struct wire_allocator_info wire_allocators[] = {
#define X(id, name, number, signature, package, ...) \
    {WIRE_##id, #name, signature, package, {__VA_ARGS__}},
    WIRE_ALLOCATOR_TABLE(X)
#undef X
        {0},
};

const struct wire_allocator_info *wire_allocator_info(unsigned number)
{
    for (const struct wire_allocator_info *info = wire_allocators; info->name; info++)
        if (info->id == number)
            return info;
    return NULL;
}

const char *wire_allocator_name(unsigned number, const char *path)
{
    const struct wire_allocator_info *info = wire_allocator_info(number);
    const char *slash = strrchr(path, '/');
    return info ? info->name : slash ? slash + 1 : path[0] ? path : "unknown";
}

static bool is_spelled(const char *text, const char *name)
{
    text += strspn(text, " \t");
    for (; *name; name++, text++)
        if ((*text | 0x20) != *name)
            return false;
    return text[strspn(text, " \t\r\n")] == '\0';
}

enum wire_allocator wire_allocator_by_name(const char *name)
{
    for (const struct wire_allocator_info *info = wire_allocators; info->name; info++)
        if (is_spelled(name, info->name))
            return info->id;
    return WIRE_OTHER_ALLOCATOR;
}

// Why the loader would not preload this file, or NULL.
static const char *objection_to(const char *path)
{
    if (strpbrk(path, " :"))
        return "has a space or a colon in its path, which LD_PRELOAD cannot carry";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return access(path, F_OK) == 0 ? "is not readable" : "does not exist";
    Elf64_Ehdr header;
    bool whole = read(fd, &header, sizeof header) == sizeof header;
    close(fd);
    if (!whole || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
        return "is not a shared library";
    return header.e_machine == MACHINE ? NULL : "is built for another architecture";
}

static bool search(const char *directories, const char *file, char *path, size_t room)
{
    while (directories && *directories) {
        int length = (int)strcspn(directories, ":");
        if (directories[0] == '/' &&
            (size_t)snprintf(path, room, "%.*s/%s", length, directories, file) < room &&
            !objection_to(path))
            return true;
        directories += length + (directories[length] == ':');
    }
    return false;
}

static bool find_library(const char *file, const char *library_path, char *path, size_t room)
{
    return search(library_path, file, path, room) || search(SYSTEM_PATH, file, path, room);
}

// The path is made absolute because the program's children may start in another directory.
static bool check_path(const char *given, char *result, size_t room)
{
    size_t length = given[0] != '/' && getcwd(result, room) ? strlen(result) : 0;
    snprintf(result + length, room - length, "%s%s", length ? "/" : "", given);
    const char *objection = objection_to(result);
    if (objection)
        snprintf(result, room, "the backend %s %s", given, objection);
    return !objection;
}

bool wire_locate_backend(const char *backend, const char *library_path, char *result, size_t room)
{
    enum wire_allocator allocator = wire_allocator_by_name(backend);
    result[0] = '\0';
    if (allocator == WIRE_GLIBC)
        return true;
    const struct wire_allocator_info *info = wire_allocator_info(allocator);
    if (info) {
        for (const char *const *file = info->libraries; *file; file++)
            if (find_library(*file, library_path, result, room))
                return true;
        snprintf(result, room, "%s is not installed: %s comes in the package %s", info->name,
                 info->libraries[0], info->package);
        return false;
    }
    if (strchr(backend, '/'))
        return check_path(backend, result, room);
    if (strstr(backend, ".so"))
        return find_library(backend, library_path, result, room) ||
               check_path(backend, result, room);
#define X(id, name, ...) ", " #name
    snprintf(result, room, "unknown backend '%s': use %s or a library's path", backend,
             &WIRE_ALLOCATOR_TABLE(X)[strlen(", ")]);
#undef X
    return false;
}

bool wire_is_recorded_variable(const char *variable)
{
#define X(id, ...) #id "_",
    static const char *const PREFIXES[] = {"MALLOC_", "JE_MALLOC_", "MALLTRACE_",
                                           "LD_PRELOAD=", WIRE_ALLOCATOR_TABLE(X)};
#undef X
    for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++)
        if (strncmp(variable, PREFIXES[i], strlen(PREFIXES[i])) == 0)
            return true;
    return false;
}
