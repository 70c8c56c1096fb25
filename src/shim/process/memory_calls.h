// The ways in which a kernel memory call reaches the shim: the exported wrappers, libc's own stubs
// once they are redirected, and syscall(). Each call is made once and logged once.
#pragma once

#include "shim/base/exports.h"
#include "shim/base/redirect.h"
#include "wire/format.h"

#include <stdbool.h>
#include <sys/syscall.h>

#define CALLER __builtin_return_address(0)

// What libc's stubs jump to. The last is brk.
extern const struct redirection memory_calls_stubs[6];

// Redirects libc's stubs, at start-up.
void memory_calls_start(void);

// For the exported wrappers, which pass the call on to its next definition.
long memory_calls_forward(enum entry entry, enum wire_kernel_call type, const long arguments[6],
                          const void *caller);
int memory_calls_brk(void *target, const void *caller);
void *memory_calls_sbrk(intptr_t change, const void *caller);

static inline bool memory_calls_include(long number)
{
    return number == SYS_madvise || number == SYS_mmap || number == SYS_munmap ||
           number == SYS_mremap || number == SYS_mprotect;
}

// syscall() for those numbers.
long memory_calls_make_numbered(long number, long a, long b, long c, long d, long e, long f);
