// Every symbol that libmalltrace.so exports, by its file in entry/. A test holds the library to
// these tables, and backend.c finds each symbol's next definition from them. X(id, symbol)
#pragma once

#define EXPORT __attribute__((visibility("default")))

// malloc.c
#define MALLOC_EXPORTS(X)                     \
    X(MALLOC, malloc)                         \
    X(CALLOC, calloc)                         \
    X(REALLOC, realloc)                       \
    X(REALLOCARRAY, reallocarray)             \
    X(FREE, free)                             \
    X(FREE_SIZED, free_sized)                 \
    X(FREE_ALIGNED_SIZED, free_aligned_sized) \
    X(POSIX_MEMALIGN, posix_memalign)         \
    X(ALIGNED_ALLOC, aligned_alloc)           \
    X(MEMALIGN, memalign)                     \
    X(VALLOC, valloc)                         \
    X(PVALLOC, pvalloc)                       \
    X(REALLOCF, reallocf)                     \
    X(STRDUP, strdup)                         \
    X(STRNDUP, strndup)                       \
    X(USABLE_SIZE, malloc_usable_size)        \
    X(TRIM, malloc_trim)

// other_names.c. The third column is the entry point that does the same.
#define OTHER_NAME_TABLE(X)                     \
    X(LIBC_MALLOC, __libc_malloc, MALLOC)       \
    X(LIBC_CALLOC, __libc_calloc, CALLOC)       \
    X(LIBC_REALLOC, __libc_realloc, REALLOC)    \
    X(LIBC_MEMALIGN, __libc_memalign, MEMALIGN) \
    X(LIBC_VALLOC, __libc_valloc, VALLOC)       \
    X(LIBC_PVALLOC, __libc_pvalloc, PVALLOC)    \
    X(LIBC_FREE, __libc_free, FREE)             \
    X(CFREE, cfree, FREE)

// operators.c. The third column is the operator's form.
#define OPERATOR_TABLE(N, D)                                                  \
    N(NEW, _Znwm, PLAIN)                                                      \
    N(NEW_ARRAY, _Znam, PLAIN)                                                \
    N(NEW_NOTHROW, _ZnwmRKSt9nothrow_t, PLAIN)                                \
    N(NEW_ARRAY_NOTHROW, _ZnamRKSt9nothrow_t, PLAIN)                          \
    N(NEW_ALIGNED, _ZnwmSt11align_val_t, ALIGNED)                             \
    N(NEW_ARRAY_ALIGNED, _ZnamSt11align_val_t, ALIGNED)                       \
    N(NEW_ALIGNED_NOTHROW, _ZnwmSt11align_val_tRKSt9nothrow_t, ALIGNED)       \
    N(NEW_ARRAY_ALIGNED_NOTHROW, _ZnamSt11align_val_tRKSt9nothrow_t, ALIGNED) \
    D(DELETE, _ZdlPv, PLAIN)                                                  \
    D(DELETE_ARRAY, _ZdaPv, PLAIN)                                            \
    D(DELETE_SIZED, _ZdlPvm, SIZED)                                           \
    D(DELETE_ARRAY_SIZED, _ZdaPvm, SIZED)                                     \
    D(DELETE_NOTHROW, _ZdlPvRKSt9nothrow_t, PLAIN)                            \
    D(DELETE_ARRAY_NOTHROW, _ZdaPvRKSt9nothrow_t, PLAIN)                      \
    D(DELETE_ALIGNED, _ZdlPvSt11align_val_t, ALIGNED)                         \
    D(DELETE_ARRAY_ALIGNED, _ZdaPvSt11align_val_t, ALIGNED)                   \
    D(DELETE_SIZED_ALIGNED, _ZdlPvmSt11align_val_t, ALIGNED)                  \
    D(DELETE_ARRAY_SIZED_ALIGNED, _ZdaPvmSt11align_val_t, ALIGNED)            \
    D(DELETE_ALIGNED_NOTHROW, _ZdlPvSt11align_val_tRKSt9nothrow_t, ALIGNED)   \
    D(DELETE_ARRAY_ALIGNED_NOTHROW, _ZdaPvSt11align_val_tRKSt9nothrow_t, ALIGNED)

// kernel_calls.c
#define KERNEL_EXPORTS(X) \
    X(MADVISE, madvise)   \
    X(MMAP, mmap)         \
    X(MMAP64, mmap64)     \
    X(MUNMAP, munmap)     \
    X(MREMAP, mremap)     \
    X(MPROTECT, mprotect) \
    X(BRK, brk)           \
    X(SBRK, sbrk)

// exits.c: the ways that a program ends without running its exit handlers
#define ENDING_EXPORTS(X)     \
    X(POSIX_EXIT, _exit)      \
    X(C_EXIT, _Exit)          \
    X(QUICK_EXIT, quick_exit) \
    X(DAEMON, daemon)         \
    X(EXECVE, execve)         \
    X(EXECV, execv)           \
    X(EXECVP, execvp)         \
    X(EXECVPE, execvpe)       \
    X(FEXECVE, fexecve)       \
    X(EXECVEAT, execveat)     \
    X(EXECL, execl)           \
    X(EXECLP, execlp)         \
    X(EXECLE, execle)

// bare_fork.c sees the forks that run no handler; sandbox.c sees seccomp filters arrive;
// dlmopen.c sees a second libc arrive; unwinder_guards.c sees code leave, and the files go
// out of reach.
#define OTHER_EXPORTS(X) \
    X(BARE_FORK, _Fork)  \
    X(CLONE, clone)      \
    X(PRCTL, prctl)      \
    X(SYSCALL, syscall)  \
    X(DLMOPEN, dlmopen)  \
    X(DLCLOSE, dlclose)  \
    X(CHROOT, chroot)

// These wrap nothing. marks.c serves malltrace.h; control.c serves `attach` and `detach`;
// address_sanitizer.c lets such a program start.
#define OWN_EXPORTS(X)                    \
    X(RECORD_MARK, malltrace_record_mark) \
    X(CONTROL, malltrace_control)         \
    X(UNDER_LOCK, malltrace_under_lock)   \
    X(ASAN_OPTIONS, __asan_default_options)

#define ALL_EXPORTS(X)  \
    MALLOC_EXPORTS(X)   \
    OTHER_NAME_TABLE(X) \
    OPERATOR_TABLE(X, X) KERNEL_EXPORTS(X) ENDING_EXPORTS(X) OTHER_EXPORTS(X) OWN_EXPORTS(X)

enum entry {
#define X(id, ...) ENTRY_##id,
    ALL_EXPORTS(X)
#undef X
        ENTRIES
};
