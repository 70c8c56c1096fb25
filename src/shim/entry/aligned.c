// The C entry points that take an alignment.
#include "shim/entry/class_path.h"

#include <stdlib.h>

EXPORT int posix_memalign(void **result, size_t alignment, size_t bytes)
{
    enum state outer = thread_enter(STATE_IN_MALLOC);
    if (outer == STATE_OFF)
        return NEXT(POSIX_MEMALIGN, posix_memalign)(result, alignment, bytes);
    int error = NEXT(POSIX_MEMALIGN, posix_memalign)(result, alignment, bytes);
    end_measured(outer, error ? NULL : *result,
                 (struct request){bytes, WIRE_STREAM_ALIGNED, alignment});
    return error;
}

// Where the backend lacks one of these, as jemalloc lacks pvalloc, the next definition would be
// glibc's, and its block would later reach the backend's free.
static void *call_aligned(enum entry entry, size_t alignment, size_t bytes)
{
    if (backend.owns[entry] || !backend.owns[ENTRY_POSIX_MEMALIGN])
        return entry == ENTRY_VALLOC || entry == ENTRY_PVALLOC
                   ? ((__typeof__(valloc) *)backend.next[entry])(bytes)
                   : ((__typeof__(memalign) *)backend.next[entry])(alignment, bytes);
    void *block = NULL;
    size_t rounded = entry == ENTRY_PVALLOC ? page_ceiling(bytes ? bytes : 1) : bytes;
    int error = rounded < bytes
                    ? ENOMEM
                    : NEXT(POSIX_MEMALIGN, posix_memalign)(
                          &block, alignment < sizeof block ? sizeof block : alignment, rounded);
    if (error)
        errno = error;
    return error ? NULL : block;
}

static void *allocate_aligned(enum entry entry, size_t alignment, size_t bytes)
{
    enum state outer = thread_enter(STATE_IN_MALLOC);
    if (entry == ENTRY_VALLOC || entry == ENTRY_PVALLOC)
        alignment = page_bytes;
    if (outer == STATE_OFF)
        return call_aligned(entry, alignment, bytes);
    return end_measured(outer, call_aligned(entry, alignment, bytes),
                        (struct request){bytes, WIRE_STREAM_ALIGNED, alignment});
}

EXPORT void *aligned_alloc(size_t alignment, size_t bytes)
{
    return allocate_aligned(ENTRY_ALIGNED_ALLOC, alignment, bytes);
}

EXPORT void *memalign(size_t alignment, size_t bytes)
{
    return allocate_aligned(ENTRY_MEMALIGN, alignment, bytes);
}

EXPORT void *valloc(size_t bytes)
{
    return allocate_aligned(ENTRY_VALLOC, 0, bytes);
}

EXPORT void *pvalloc(size_t bytes)
{
    return allocate_aligned(ENTRY_PVALLOC, 0, bytes);
}
