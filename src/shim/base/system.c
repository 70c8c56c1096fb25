#include "shim/base/system.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <time.h>

size_t page_bytes;
bool system_is_forbidden;

static long open_descriptor = -1;

long system_open_briefly(const char *path)
{
    long fd = system_call(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    store_relaxed(&open_descriptor, fd);
    return fd;
}

static bool is_kernels_own(const struct statfs *where)
{
    return where->f_type == PROC_SUPER_MAGIC || where->f_type == SYSFS_MAGIC ||
           where->f_type == CGROUP_SUPER_MAGIC || where->f_type == CGROUP2_SUPER_MAGIC;
}

bool system_is_kernels_own(const char *path)
{
    struct statfs where = {0};
    return system_call(statfs, path, &where) == 0 && is_kernels_own(&where);
}

// Another thread may have closed the descriptor and been given its number for a file of its own.
void system_close_brief(long fd)
{
    struct statfs where = {0};
    long result = fd < 0 ? -EBADF : system_call(fstatfs, fd, &where);
    if (result < 0 ? result != -EBADF : is_kernels_own(&where))
        system_call(close, fd);
    store_relaxed(&open_descriptor, -1);
}

long system_read_file(const char *path, void *buffer, size_t room, uint64_t offset)
{
    long fd = system_open_briefly(path);
    long length = fd < 0 ? fd : system_call(pread64, fd, buffer, room, offset);
    system_close_brief(fd);
    return length;
}

void system_after_fork(void)
{
    system_close_brief(open_descriptor);
}

bool system_block_signals(uint64_t *mask)
{
    const uint64_t all_signals = UINT64_MAX;
    return system_call(rt_sigprocmask, SIG_BLOCK, &all_signals, mask, sizeof *mask) == 0;
}

// Not system_call: the mask goes back even if a seccomp filter has been announced meanwhile.
void system_restore_signals(uint64_t mask)
{
    arch_system_call(SYS_rt_sigprocmask, SIX_LONGS(SIG_SETMASK, &mask, NULL, sizeof mask));
}

// This futex operation compares the word with 0, and then wakes and moves nobody.
bool system_can_read(uintptr_t address)
{
    uint32_t nowhere = 0;
    long result = system_call(futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &nowhere, 0);
    return result >= 0 || result == -EAGAIN;
}

// This one ors 0 into the word, atomically.
bool system_can_write(uintptr_t address)
{
    uint32_t nowhere = 0;
    return system_call(futex, &nowhere, FUTEX_WAKE_OP_PRIVATE, 0, 0, address,
                       FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}

long system_map_private(size_t bytes)
{
    long address = system_call(mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!system_failed(address) && bytes > page_bytes)
        system_call(madvise, address, bytes, MADV_NOHUGEPAGE);
    return address;
}

void system_discard(void *table, size_t bytes)
{
    char *start = table, *end = start + bytes;
    char *first = (char *)page_ceiling((uintptr_t)start),
         *last = (char *)page_floor((uintptr_t)end);
    if (first >= last ||
        system_failed(system_call(mmap, first, last - first, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0)))
        first = last = end;
    memset(start, 0, first - start);
    memset(last, 0, end - last);
}

const char *system_error_text(long result)
{
    static const char *const TEXTS[] = {
        [EPERM] = "operation not permitted",
        [ENOENT] = "no such file or directory",
        [EIO] = "input/output error",
        [E2BIG] = "argument list too long",
        [ENOMEM] = "not enough address space (ulimit -v)",
        [EACCES] = "permission denied",
        [EEXIST] = "too many traces of that name exist",
        [ENODEV] = "the file system cannot map files",
        [ENOTDIR] = "not a directory",
        [EMFILE] = "too many open files",
        [EFBIG] = "the file size limit (ulimit -f) is too low",
        [ENOSPC] = "no space left on device",
        [EROFS] = "read-only file system",
        [ENAMETOOLONG] = "file name too long",
        [ELOOP] = "too many levels of symbolic links",
        [EDQUOT] = "traces have their share of it (MALLTRACE_SHARE), or a quota is met",
    };
    static char number[32];
    if ((size_t)-result < LENGTH_OF(TEXTS) && TEXTS[-result])
        return TEXTS[-result];
    snprintf(number, sizeof number, "error %ld", -result);
    return number;
}

// A closed pipe or a file at its size limit must not kill the program for our message.
static void write_without_signals(const char *text, size_t length)
{
    const uint64_t signals = 1 << (SIGPIPE - 1) | 1 << (SIGXFSZ - 1);
    uint64_t mask = 0;
    system_call(rt_sigprocmask, SIG_BLOCK, &signals, &mask, sizeof mask);
    long result = system_call(write, 2, text, length);
    if (result == -EPIPE || result == -EFBIG)
        system_call(rt_sigtimedwait, &signals, NULL, &(struct timespec){0}, sizeof signals);
    system_call(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

static char *kept_message;
static size_t kept_message_room;

void system_keep_messages(char *place, size_t room)
{
    kept_message = place;
    kept_message_room = room;
}

void system_say(const char *format, ...)
{
    char line[768] = "malltrace: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    if (kept_message) {
        snprintf(kept_message, kept_message_room, "%s", line + length);
        return;
    }
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ' || line[length] == 0x7f)
            line[length] = '?';
    line[length] = '\n';
    write_without_signals(line, length + 1);
}
