#include "shim/sample/libunwind.h"

#include "shim/base/private_library.h"
#include "shim/base/settings.h"
#include "shim/base/system.h"
#include "wire/unwinder.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

// Zeroed memory, of which it frees none on the path that the shim uses. Most is a cache in its
// address space, which the shim switches off and never touches.
static void *allocate(size_t bytes)
{
    static _Alignas(16) char heap[384 * KIB];
    static size_t used;
    if (bytes > sizeof heap - used)
        return NULL;
    void *block = heap + used;
    used += (bytes + 15) / 16 * 16;
    return block;
}

static void *allocate_array(size_t count, size_t bytes)
{
    return allocate(count * bytes);
}

static void *map(void *address, size_t bytes)
{
    (void)address;
    void *block = allocate(bytes);
    return block ? block : MAP_FAILED;
}

static long succeed(void)
{
    return 0;
}

static long refuse(void)
{
    errno = ENOSYS;
    return -1;
}

static long call_by_number(long number, void *address, size_t bytes)
{
    return number == SYS_mmap ? (long)map(address, bytes) : refuse();
}

// It runs with signals blocked and one thread at a time, so it needs no lock. It would open a pipe,
// and use it after the host has reused the numbers, and try mincore, for which systemd's filters
// kill a service. Decoding rules takes neither.
static const struct {
    const char *name;
    void *function;
} STAND_INS[] = {
    {"malloc", allocate},
    {"calloc", allocate_array},
    {"free", succeed},
    {"mmap", map},
    {"mmap64", map},
    {"munmap", succeed},
    {"syscall", call_by_number},
    {"sigprocmask", succeed},
    {"pthread_mutex_init", succeed},
    {"pthread_mutex_lock", succeed},
    {"pthread_mutex_unlock", succeed},
    {"pipe", refuse},
    {"pipe2", refuse},
    {"mincore", refuse},
    {"msync", refuse},
};

// What libc and the loader lack, such as liblzma's functions, is for naming and resuming frames.
static void *find_import(const char *name, bool is_function, bool is_weak)
{
    for (size_t i = 0; i < LENGTH_OF(STAND_INS); i++)
        if (strcmp(name, STAND_INS[i].name) == 0)
            return STAND_INS[i].function;
    void *address = lookup_in(lookup_libc(), name).address;
    if (!address)
        address =
            lookup_in(lookup_from(lookup_program(), "_dl_deallocate_tls").object, name).address;
    return address || is_weak || !is_function ? address : refuse;
}

static long load_from(const char *directory, size_t length, uid_t owner, struct link_map *library)
{
    char path[PATH_MAX];
    bool fits = (size_t)snprintf(path, sizeof path, "%.*s/" WIRE_UNWINDER, (int)length, directory) <
                sizeof path;
    return fits && directory[0] == '/' ? private_library_load(path, owner, find_import, library)
                                       : -ENOENT;
}

// Returns the first error that says more than that the file is not there.
static long load_from_list(const char *list, long result, struct link_map *library)
{
    for (size_t length; result < 0 && *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        long next = load_from(list, length, ANY_OWNER, library);
        result = next == 0 || result == -ENOENT ? next : result;
    }
    return result;
}

// The shim may have been copied to a directory that anyone can write to, such as /tmp.
static long load_from_beside_shim(struct link_map *library)
{
    const char *shim = settings.shim_path[0] ? settings.shim_path : lookup_shim()->l_name;
    struct stat status = {0};
    long result = system_call(newfstatat, AT_FDCWD, shim, &status, 0);
    return result < 0 ? -ENOENT
                      : load_from(shim, file_name_of(shim) - shim, status.st_uid, library);
}

#define TEXT_OF_(symbol) #symbol
#define TEXT_OF(symbol) TEXT_OF_(symbol)
#define BIND(name) (functions->name = lookup_in(&library, TEXT_OF(UNW_OBJ(name))).address)

long libunwind_load(struct libunwind *functions)
{
    struct link_map library;
    long result = load_from_list(settings.library_path, -ENOENT, &library);
    result = load_from_list(WIRE_UNWINDER_PATH, result, &library);
    long last = result < 0 ? load_from_beside_shim(&library) : 0;
    if (last < 0)
        return result == -ENOENT ? last : result;
    bool is_whole = BIND(create_addr_space) && BIND(set_caching_policy) && BIND(init_remote) &&
                    BIND(step) && BIND(get_reg) && BIND(dwarf_search_unwind_table);
    return is_whole ? 0 : -ELIBBAD;
}
