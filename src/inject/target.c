#include "inject/target.h"

#include "inject/objects.h"
#include "inject/task.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

bool inject_fail(GError **error, enum inject_error code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(INJECT_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

static bool check_is_process(pid_t pid, GError **error)
{
    struct task task;
    if (!task_read(pid, pid, &task))
        return inject_fail(error, INJECT_GONE, "there is no process %d", pid);
    if (task.pid != pid)
        return inject_fail(error, INJECT_REFUSED, "%d is a thread: name its process, %d", pid,
                           task.pid);
    return true;
}

// The kernel lets those open this file who may trace the process.
static bool open_memory(struct inject_target *target, GError **error)
{
    g_autofree char *path = proc_path(target->pid, "mem");
    target->memory = open(path, O_RDWR | O_CLOEXEC);
    if (target->memory >= 0)
        return true;
    if (errno == EACCES || errno == EPERM)
        return task_fail_permission(target->pid, error);
    if (errno == ESRCH || errno == ENOENT)
        return inject_fail(error, INJECT_GONE, "process %d has ended, or is a kernel thread",
                           target->pid);
    return inject_fail(error, INJECT_REFUSED, "cannot open %s: %s", path, g_strerror(errno));
}

static bool inspect(struct inject_target *target, GError **error)
{
    g_autoptr(GError) cause = NULL;
    target->process = process_inspect(target->pid, PROC_MAPS, &cause);
    if (!target->process) {
        bool is_gone = cause->code == G_FILE_ERROR_NOENT || cause->code == G_FILE_ERROR_INVAL;
        return inject_fail(error, is_gone ? INJECT_GONE : INJECT_REFUSED, "%s", cause->message);
    }
    const struct binary *program = target->process->program;
    if (!INJECT_IS_TESTED_HERE || program->machine != EM_X86_64 || program->bits != 64)
        return inject_fail(error, INJECT_REFUSED,
                           "process %d runs on %s, and acting on a live process has been tested "
                           "only on x86-64",
                           target->pid, binary_machine_name(program));
    return true;
}

static bool find_libc(struct inject_target *target, GError **error)
{
    target->objects = objects_read(target);
    target->libc = inject_definer(target, NULL, "gnu_get_libc_version");
    return target->libc ||
           inject_fail(error, INJECT_REFUSED,
                       "process %d has not loaded glibc: it is linked statically, or has another "
                       "libc, as in an Alpine container",
                       target->pid);
}

struct inject_target *inject_open(pid_t pid, GError **error)
{
    struct inject_target *target = g_new0(struct inject_target, 1);
    *target = (struct inject_target){.pid = pid, .memory = -1};
    if (check_is_process(pid, error) && open_memory(target, error) && inspect(target, error) &&
        find_libc(target, error))
        return target;
    inject_close(target);
    return NULL;
}

void inject_close(struct inject_target *target)
{
    if (!target)
        return;
    if (target->memory >= 0)
        close(target->memory);
    g_clear_pointer(&target->objects, g_array_unref);
    process_free(target->process);
    g_free(target);
}

bool inject_check_alive(const struct inject_target *target, GError **error)
{
    char byte;
    return inject_read(target, target->libc->dynamic_address, &byte, 1) ||
           inject_fail(error, INJECT_GONE, "process %d has ended, or runs another program",
                       target->pid);
}

bool inject_read(const struct inject_target *target, uint64_t address, void *to, size_t bytes)
{
    return pread(target->memory, to, bytes, (off_t)address) == (ssize_t)bytes;
}

bool inject_write(const struct inject_target *target, uint64_t address, const void *from,
                  size_t bytes)
{
    return pwrite(target->memory, from, bytes, (off_t)address) == (ssize_t)bytes;
}

char *inject_read_string(const struct inject_target *target, uint64_t address)
{
    char text[PATH_MAX];
    ssize_t got = pread(target->memory, text, sizeof text, (off_t)address);
    return got > 0 && memchr(text, '\0', got) ? g_strdup(text) : NULL;
}
