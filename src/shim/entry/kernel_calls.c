// The exported kernel memory calls.
#include "shim/base/system.h"
#include "shim/process/memory_calls.h"
#include "shim/process/startup.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

static long wrap(enum entry entry, enum wire_kernel_call type, const long arguments[6],
                 const void *caller)
{
    startup_if_needed();
    return memory_calls_forward(entry, type, arguments, caller);
}

EXPORT int madvise(void *start, size_t bytes, int advice)
{
    return (int)wrap(ENTRY_MADVISE, WIRE_MADVISE, SIX_LONGS(start, bytes, advice), CALLER);
}

// Meson asks for 64-bit offsets, under which the headers would rename mmap to mmap64.
EXPORT void *plain_mmap(void *hint, size_t bytes, int protection, int flags, int fd,
                        off_t offset) __asm__("mmap");

void *plain_mmap(void *hint, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    return (void *)wrap(ENTRY_MMAP, WIRE_MMAP,
                        SIX_LONGS(hint, bytes, protection, flags, fd, offset), CALLER);
}

EXPORT void *mmap64(void *hint, size_t bytes, int protection, int flags, int fd, off64_t offset)
{
    return (void *)wrap(ENTRY_MMAP64, WIRE_MMAP,
                        SIX_LONGS(hint, bytes, protection, flags, fd, offset), CALLER);
}

EXPORT int munmap(void *start, size_t bytes)
{
    return (int)wrap(ENTRY_MUNMAP, WIRE_MUNMAP, SIX_LONGS(start, bytes), CALLER);
}

EXPORT int mprotect(void *start, size_t bytes, int protection)
{
    return (int)wrap(ENTRY_MPROTECT, WIRE_MPROTECT, SIX_LONGS(start, bytes, protection), CALLER);
}

// Only the flags other than MREMAP_MAYMOVE come with a fifth argument.
EXPORT void *mremap(void *start, size_t old_bytes, size_t bytes, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
    va_end(rest);
    return (void *)wrap(ENTRY_MREMAP, WIRE_MREMAP,
                        SIX_LONGS(start, old_bytes, bytes, flags, target), CALLER);
}

EXPORT int brk(void *target)
{
    startup_if_needed();
    return memory_calls_brk(target, CALLER);
}

EXPORT void *sbrk(intptr_t change)
{
    startup_if_needed();
    return memory_calls_sbrk(change, CALLER);
}
