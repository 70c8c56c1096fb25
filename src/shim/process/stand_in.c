#include "shim/process/stand_in.h"

#include "shim/base/bookkeeping.h"
#include "shim/base/sections.h"
#include "shim/base/system.h"
#include "shim/base/tracing.h"

#include <sys/mman.h>

// Kept here, since a child may have let go of the trace by the time that it drops a copy.
static size_t copy_bytes;

void *stand_in_make(void)
{
    BOOKKEEPING;
    if (!is_tracing())
        return NULL;
    note_limit(WIRE_LIMIT_CHILD_UNTRACED, -EINTR);
    size_t bytes = trace.header->file_bytes;
    store_relaxed(&copy_bytes, bytes);
    long copy = system_map_private(bytes);
    if (system_failed(copy))
        return NULL;
    sections_copy_to((char *)copy);
    return (void *)copy;
}

void stand_in_install(void *copy)
{
    if (copy)
        system_call(mremap, copy, copy_bytes, copy_bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                    trace.header);
}

void stand_in_drop(void *copy)
{
    if (copy)
        system_call(munmap, copy, load_relaxed(&copy_bytes));
}
