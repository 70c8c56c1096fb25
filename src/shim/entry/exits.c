// The ways in which a program ends without running its exit handlers.
#include "shim/backends/backend.h"
#include "shim/process/ending.h"
#include "shim/process/startup.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noreturn)) static void exit_through(enum entry entry, int status)
{
    startup_if_needed();
    ending_mark_exit(status);
    ((void (*)(int))backend.next[entry])(status);
    __builtin_unreachable();
}

EXPORT void _exit(int status)
{
    exit_through(ENTRY_POSIX_EXIT, status);
}

EXPORT void _Exit(int status)
{
    exit_through(ENTRY_C_EXIT, status);
}

EXPORT void quick_exit(int status)
{
    exit_through(ENTRY_QUICK_EXIT, status);
}

static enum wire_state expect_end(enum wire_state state)
{
    startup_if_needed();
    return ending_expect(state);
}

EXPORT int daemon(int keep_directory, int keep_descriptors)
{
    enum wire_state marked = expect_end(WIRE_EXITED);
    return ending_carry_on(marked, NEXT(DAEMON, daemon)(keep_directory, keep_descriptors));
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    enum wire_state marked = expect_end(WIRE_REPLACED);
    return ending_carry_on(marked, NEXT(EXECVE, execve)(path, argv, envp));
}

EXPORT int execv(const char *path, char *const argv[])
{
    enum wire_state marked = expect_end(WIRE_REPLACED);
    return ending_carry_on(marked, NEXT(EXECV, execv)(path, argv));
}

EXPORT int execvp(const char *file, char *const argv[])
{
    enum wire_state marked = expect_end(WIRE_REPLACED);
    return ending_carry_on(marked, NEXT(EXECVP, execvp)(file, argv));
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    enum wire_state marked = expect_end(WIRE_REPLACED);
    return ending_carry_on(marked, NEXT(EXECVPE, execvpe)(file, argv, envp));
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    enum wire_state marked = expect_end(WIRE_REPLACED);
    return ending_carry_on(marked, NEXT(FEXECVE, fexecve)(fd, argv, envp));
}

// libc has this one from 2.34.
EXPORT int execveat(int directory, const char *path, char *const argv[], char *const envp[],
                    int flags)
{
    enum wire_state marked = expect_end(WIRE_REPLACED);
    return ending_carry_on(
        marked,
        backend.next[ENTRY_EXECVEAT]
            ? NEXT(EXECVEAT, execveat)(directory, path, argv, envp, flags)
            : (int)NEXT(SYSCALL, syscall)(SYS_execveat, directory, path, argv, envp, flags));
}

// The list forms cannot be forwarded, so they become the array forms, as they do inside libc.
static int execute_list(enum entry entry, const char *path, const char *first, va_list rest)
{
    size_t count = 0;
    va_list counting;
    va_copy(counting, rest);
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    char *const *envp = entry == ENTRY_EXECLE ? va_arg(rest, char *const *) : environ;
    enum wire_state marked = expect_end(WIRE_REPLACED);
    return ending_carry_on(marked, entry == ENTRY_EXECLP ? NEXT(EXECVP, execvp)(path, argv)
                                                         : NEXT(EXECVE, execve)(path, argv, envp));
}

#define LIST_FORM(id, name)                                       \
    EXPORT int name(const char *path, const char *first, ...)     \
    {                                                             \
        va_list rest;                                             \
        va_start(rest, first);                                    \
        int result = execute_list(ENTRY_##id, path, first, rest); \
        va_end(rest);                                             \
        return result;                                            \
    }

LIST_FORM(EXECL, execl)
LIST_FORM(EXECLP, execlp)
LIST_FORM(EXECLE, execle)
