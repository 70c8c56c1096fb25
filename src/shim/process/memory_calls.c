#include "shim/process/memory_calls.h"

#include "shim/backends/backend.h"
#include "shim/base/settings.h"
#include "shim/base/thread.h"
#include "shim/count/slots.h"
#include "shim/kernel/kernel_log.h"
#include "shim/measure/arenas.h"

#include <sys/mman.h>
#include <unistd.h>

// Where libc's brk leaves the break for its sbrk.
extern void *__curbrk;

static const long NUMBERS[] = {
    [WIRE_MADVISE] = SYS_madvise, [WIRE_MMAP] = SYS_mmap,         [WIRE_MUNMAP] = SYS_munmap,
    [WIRE_MREMAP] = SYS_mremap,   [WIRE_MPROTECT] = SYS_mprotect,
};

static PER_THREAD const struct kernel_call *forwarded_call;
static PER_THREAD const void *sbrk_caller;

static long as_libc_returns(long result)
{
    if (system_failed(result))
        errno = (int)-result;
    return system_failed(result) ? -1 : result;
}

static void begin(struct kernel_call *call, enum wire_kernel_call type, const long arguments[6],
                  const void *caller)
{
    // libc's calls include the last ones of a dying thread, which must not take a slot.
    if (self.state == STATE_NEW && !extent_holds(backend.libc_code, (uintptr_t)caller))
        slots_attach_thread();
    call->type = type;
    call->caller = caller;
    memcpy(call->arguments, arguments, sizeof call->arguments);
    kernel_log_begin(call);
}

static long make(enum wire_kernel_call type, const long arguments[6], const void *caller)
{
    const struct kernel_call *outer = forwarded_call;
    if (outer && outer->type == type && outer->arguments[1] == arguments[1]) {
        forwarded_call = NULL;
        return as_libc_returns(arch_system_call(NUMBERS[type], arguments));
    }
    struct kernel_call call;
    begin(&call, type, arguments, caller);
    long result = arch_system_call(NUMBERS[type], arguments);
    kernel_log_end(&call, result);
    return as_libc_returns(result);
}

long memory_calls_make_numbered(long number, long a, long b, long c, long d, long e, long f)
{
    enum wire_kernel_call type = WIRE_MADVISE;
    while (type < WIRE_MPROTECT && NUMBERS[type] != number)
        type++;
    return make(type, SIX_LONGS(a, b, c, d, e, f), CALLER);
}

// Another library, such as tcmalloc, wraps this call too. It is logged here, where the caller is
// known, and `forwarded_call` keeps it from being logged again on its way to the kernel.
long memory_calls_forward(enum entry entry, enum wire_kernel_call type, const long arguments[6],
                          const void *caller)
{
    if (backend.in_libc[entry])
        return make(type, arguments, caller);

    struct kernel_call call;
    const struct kernel_call *outer = forwarded_call;
    begin(&call, type, arguments, caller);
    forwarded_call = &call;
    long result = ((long (*)(long, ...))backend.next[entry])(
        arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    forwarded_call = outer;
    if (type != WIRE_MMAP && type != WIRE_MREMAP)
        result = (int)result;
    kernel_log_end(&call, result == -1 ? -errno : result);
    return result;
}

static int move_break(void *target, const void *caller)
{
    struct kernel_call call;
    begin(&call, WIRE_BRK, SIX_LONGS(target, __curbrk), sbrk_caller ? sbrk_caller : caller);
    __curbrk = (void *)arch_system_call(SYS_brk, SIX_LONGS(target));
    long result = (uintptr_t)__curbrk < (uintptr_t)target ? -ENOMEM : 0;
    kernel_log_end(&call, result);
    return (int)as_libc_returns(result);
}

int memory_calls_brk(void *target, const void *caller)
{
    return backend.in_libc[ENTRY_BRK] ? move_break(target, caller) : NEXT(BRK, brk)(target);
}

// libc's sbrk calls its brk, and where that is seen, only the real caller has to be passed down.
void *memory_calls_sbrk(intptr_t change, const void *caller)
{
    if (redirect_is_in_place() || !change) {
        sbrk_caller = caller;
        void *old = NEXT(SBRK, sbrk)(change);
        sbrk_caller = NULL;
        return old;
    }
    struct kernel_call call;
    char *old = NEXT(SBRK, sbrk)(0);
    begin(&call, WIRE_BRK, SIX_LONGS(old + change, old), caller);
    old = NEXT(SBRK, sbrk)(change);
    kernel_log_end(&call, (intptr_t)old == -1 ? -errno : 0);
    return old;
}

// What libc's stubs jump to.

static int libc_madvise(void *start, size_t bytes, int advice)
{
    return (int)make(WIRE_MADVISE, SIX_LONGS(start, bytes, advice), CALLER);
}

static long libc_mmap(void *hint, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    return make(WIRE_MMAP, SIX_LONGS(hint, bytes, protection, flags, fd, offset), CALLER);
}

static int libc_munmap(void *start, size_t bytes)
{
    return (int)make(WIRE_MUNMAP, SIX_LONGS(start, bytes), CALLER);
}

static int libc_mprotect(void *start, size_t bytes, int protection)
{
    return (int)make(WIRE_MPROTECT, SIX_LONGS(start, bytes, protection), CALLER);
}

static long libc_mremap(void *start, size_t old_bytes, size_t bytes, int flags, void *target)
{
    return make(WIRE_MREMAP,
                SIX_LONGS(start, old_bytes, bytes, flags, flags & ~MREMAP_MAYMOVE ? target : NULL),
                CALLER);
}

static int libc_brk(void *target)
{
    return move_break(target, CALLER);
}

const struct redirection memory_calls_stubs[] = {
    {"madvise", libc_madvise}, {"mmap", libc_mmap},         {"munmap", libc_munmap},
    {"mremap", libc_mremap},   {"mprotect", libc_mprotect}, {"brk", libc_brk},
};

void memory_calls_start(void)
{
    long result =
        settings.without[FACILITY_REDIRECT]
            ? -EPERM
            : redirect_code(lookup_libc(), memory_calls_stubs, LENGTH_OF(memory_calls_stubs));
    if (result < 0)
        note_limit(WIRE_LIMIT_NO_REDIRECT, result);
    arenas_note_break();
}
