#include "trace/file.h"

#include "trace/header.h"
#include "wire/allocators.h"
#include "wire/names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

const char *trace_state_name(enum trace_state state)
{
    static const char *const names[] = {"running", "exited", "replaced", "unfinished", "detached"};
    return names[state];
}

const char *trace_backend_name(const struct wire_backend *backend)
{
    return wire_allocator_name(backend->allocator, backend->path);
}

uint64_t trace_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

bool trace_file_read(const struct trace_file *file, void *to, size_t bytes, uint64_t offset,
                     GError **error)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(file->fd, (char *)to + done, bytes - done, (off_t)(offset + done));
        if (got == 0)
            return trace_fail(error, TRACE_ERROR_CUT_SHORT, "%s is cut short", file->path);
        if (got < 0 && errno != EINTR)
            return trace_fail_errno(error, "cannot read %s", file->path);
        done += MAX(got, 0);
    }
    return true;
}

bool trace_file_write(const struct trace_file *file, const void *from, size_t bytes,
                      uint64_t offset, GError **error)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t put =
            pwrite(file->fd, (const char *)from + done, bytes - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return trace_fail_errno(error, "cannot write %s", file->path);
        done += MAX(put, 0);
    }
    return true;
}

bool trace_file_is_held(const struct trace_file *file)
{
    struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_len = 1};
    return fcntl(file->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static bool is_blank(const struct wire_header *header)
{
    static const char blank[sizeof header->magic];
    return memcmp(header->magic, blank, sizeof blank) == 0;
}

// Packing a running process's trace sets its end_ns, and leaves its state.
enum trace_state trace_state_of(const struct wire_header *header, bool held)
{
    if (header->process.state == WIRE_EXITED)
        return TRACE_EXITED;
    if (header->process.state == WIRE_REPLACED)
        return TRACE_REPLACED;
    if (header->process.state == WIRE_DETACHED)
        return TRACE_DETACHED;
    bool packed_alive = header->features & WIRE_FEATURE_PACKED && header->process.end_ns;
    return held || packed_alive ? TRACE_RUNNING : TRACE_UNFINISHED;
}

bool trace_file_refresh(struct trace_file *file, GError **error)
{
    // The lock is tested first: a process that exits in between must not look killed.
    bool held = trace_file_is_held(file);
    if (fstat(file->fd, &file->status) != 0)
        return trace_fail_errno(error, "cannot read %s", file->path);
    uint64_t bytes = file->status.st_size;
    if (bytes == 0)
        return trace_fail(error, TRACE_ERROR_NOT_A_TRACE, "%s is empty, so it is not a trace",
                          file->path);
    struct wire_header stored = {0}, header;
    if (!trace_file_read(file, &stored, MIN(bytes, sizeof stored), 0, error))
        return false;
    if (is_blank(&stored) && g_str_has_suffix(file->path, WIRE_SUFFIX))
        return trace_fail(error, TRACE_ERROR_NOT_A_TRACE,
                          "%s is not a trace: it has no header, as when a process is killed "
                          "while it starts",
                          file->path);
    if (!trace_read_header(&header, &stored, bytes, file->path, error))
        return false;
    file->header = header;
    file->state = trace_state_of(&header, held);
    return true;
}

// Opening a FIFO waits, and opening a device may act, so the type is checked first.
static int open_regular(const char *path, enum trace_access access, GError **error)
{
    bool follow = access == TRACE_READ || g_pattern_match_simple("/proc/*/map_files/*", path);
    struct stat status;
    int fd = -1;
    if (fstatat(AT_FDCWD, path, &status, follow ? 0 : AT_SYMLINK_NOFOLLOW) != 0)
        trace_fail_errno(error, "cannot open %s", path);
    else if (S_ISLNK(status.st_mode))
        trace_fail(error, TRACE_ERROR_REFUSED,
                   "%s is a symbolic link, and malltrace does not write through those", path);
    else if (!S_ISREG(status.st_mode))
        trace_fail(error, TRACE_ERROR_NOT_A_TRACE, "%s is %s, not a trace file", path,
                   S_ISDIR(status.st_mode)    ? "a directory"
                   : S_ISFIFO(status.st_mode) ? "a pipe"
                                              : "a device or a socket");
    else if ((fd = open(path, (access == TRACE_READ ? O_RDONLY : O_RDWR) | O_CLOEXEC | O_NONBLOCK |
                                  O_NOCTTY | (follow ? 0 : O_NOFOLLOW))) < 0)
        trace_fail_errno(
            error, errno == EACCES ? "cannot open %s, which belongs to uid %u" : "cannot open %s",
            path, status.st_uid);
    return fd;
}

struct trace_file *trace_file_open(const char *path, enum trace_access access, GError **error)
{
    int fd = open_regular(path, access, error);
    if (fd < 0)
        return NULL;
    g_autoptr(TraceFile) file = g_new0(struct trace_file, 1);
    file->path = g_strdup(path);
    file->fd = fd;
    return trace_file_refresh(file, error) ? g_steal_pointer(&file) : NULL;
}

struct trace_file *trace_file_copy(const struct trace_file *file)
{
    struct trace_file *copy = g_memdup2(file, sizeof *file);
    copy->path = g_strdup(file->path);
    copy->fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    return copy;
}

void trace_file_close(struct trace_file *file)
{
    if (!file)
        return;
    close(file->fd);
    g_free(file->path);
    g_free(file);
}
