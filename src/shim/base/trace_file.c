#include "shim/base/trace_file.h"

#include "shim/base/identity.h"
#include "shim/base/sections.h"
#include "shim/base/settings.h"
#include "shim/base/share.h"
#include "shim/base/system.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>

enum { MAX_SEQUENCE = 10000, FEW_SLOTS = 64 };

static const char *directory;
static char path[PATH_MAX + 128];
static char *mapping;
static bool is_in_memory;
static struct layout layout;

const char *trace_file_directory(void)
{
    return directory;
}

bool trace_file_is_mapped(void)
{
    return mapping;
}

bool trace_file_is_in_memory(void)
{
    return is_in_memory;
}

static uint64_t limit_of(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    system_call(getrlimit, resource, &limit);
    return limit.rlim_cur;
}

// Under a limit, the slots give way: the threads past them share one.
static void choose_layout(void)
{
    layout = sections_lay_out(UINT32_MAX, settings.full);
    if (layout.file_bytes > limit_of(RLIMIT_FSIZE) || layout.file_bytes > limit_of(RLIMIT_AS) / 32)
        layout = sections_lay_out(FEW_SLOTS, settings.full);
}

static bool is_safe_in_file_name(char c)
{
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || strchr("+-._", c);
}

// O_EXCL also refuses to follow a symlink.
static long create_exclusively(void)
{
    char name[sizeof identity.name] = "_";
    for (size_t i = 0; identity.name[i]; i++)
        name[i] = is_safe_in_file_name(identity.name[i]) ? identity.name[i] : '_';
    if (name[0] == '.' || name[0] == '-')
        name[0] = '_';

    long fd = -EEXIST, pid = system_call(getpid, 0);
    for (int sequence = 0; fd == -EEXIST && sequence < MAX_SEQUENCE; sequence++) {
        snprintf(path, sizeof path, "%s/%s.%ld%s%.0d" WIRE_SUFFIX, directory, name, pid,
                 sequence ? "." : "", sequence);
        fd = system_call(openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    return fd;
}

static long map(long fd)
{
    // Under a limit, what the mapping takes of the address space is taken from the host's heap.
    if (layout.file_bytes > limit_of(RLIMIT_AS) / 4)
        return -ENOMEM;
    // The mapping keeps this lock after the close, until the process ends or execs.
    struct flock alive = {.l_type = F_WRLCK, .l_len = 1};
    system_call(fcntl, fd, F_OFD_SETLK, &alive);
    system_call(fchmod, fd, 0600);
    struct statfs where = {0};
    system_call(fstatfs, fd, &where);
    is_in_memory = where.f_type == TMPFS_MAGIC;
    long result = system_call(ftruncate, fd, layout.file_bytes);
    if (result < 0)
        return result;
    result = system_call(mmap, NULL, layout.file_bytes, PROT_NONE, MAP_SHARED, fd, 0);
    if (system_failed(result))
        return result;
    char *start = (char *)result;
    system_call(madvise, start, layout.file_bytes, MADV_RANDOM);
    system_call(madvise, start, layout.file_bytes, MADV_NOHUGEPAGE);
    result = sections_open(start, &layout);
    if (result < 0) {
        system_call(munmap, start, layout.file_bytes);
        return result;
    }
    trace_file_abandon();
    mapping = start;
    return 0;
}

static long create_in(const char *where)
{
    directory = where;
    long admitted = share_admit(where, mapping != NULL);
    long fd = admitted < 0 ? admitted : create_exclusively();
    if (fd < 0)
        return fd;
    long result = map(fd);
    system_call(close, fd);
    if (result < 0)
        system_call(unlinkat, AT_FDCWD, path, 0);
    return result;
}

long trace_file_create(void)
{
    if (!mapping) {
        choose_layout();
        directory = *settings.directory ? settings.directory : "/dev/shm";
    }
    if (layout.file_bytes > limit_of(RLIMIT_FSIZE))
        return -EFBIG;
    long result = create_in(directory);
    // Children past the share would only fill the next file system, where nobody looks for them.
    if (mapping && result == -EDQUOT)
        return result;
    if (result < 0 && !*settings.directory && directory != settings.temporary_directory)
        result = create_in(settings.temporary_directory);
    return result;
}

void trace_file_abandon(void)
{
    if (mapping)
        system_call(munmap, mapping, layout.file_bytes);
    mapping = NULL;
}

// If the kernel has no mapping to spare, the slots stay as they are, and hold the file open.
void trace_file_retire(void)
{
    uintptr_t start = (uintptr_t)mapping, end = start + layout.file_bytes;
    uintptr_t slots = (uintptr_t)trace.slots;
    uintptr_t slots_end = page_ceiling((uintptr_t)(trace.slots + section_count(WIRE_SLOTS)));
    store_release(&mapping, NULL);
    system_call(mmap, slots, slots_end - slots, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    system_call(munmap, start, slots - start);
    system_call(munmap, slots_end, end - slots_end);
}
