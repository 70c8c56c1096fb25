// The calls that are wrapped only to keep the stack walk safe.
#include "shim/backends/backend.h"
#include "shim/base/tracing.h"
#include "shim/process/startup.h"
#include "shim/sample/modules.h"
#include "shim/sample/side_stack.h"
#include "shim/sample/unwind.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

EXPORT int dlclose(void *handle)
{
    startup_if_needed();
    bool guards_list = is_tracing() && modules_walks_loaders_list();
    if (guards_list)
        side_stack_close();
    int result = NEXT(DLCLOSE, dlclose)(handle);
    if (is_tracing())
        unwind_forget();
    if (guards_list)
        side_stack_reopen();
    return result;
}

// On its first call libunwind opens a pipe, which it would later read and write even after the
// host has reused the numbers, and tries mincore, for which systemd's filters kill a service. It
// needs neither for decoding rules, so both are refused.
static bool is_libunwind_asking(void)
{
    startup_if_needed();
    if (self.state == STATE_IN_UNWINDER)
        errno = ENOSYS;
    return self.state == STATE_IN_UNWINDER;
}

EXPORT int pipe2(int ends[2], int flags)
{
    return is_libunwind_asking() ? -1 : NEXT(PIPE2, pipe2)(ends, flags);
}

EXPORT int mincore(void *start, size_t bytes, unsigned char *resident)
{
    return is_libunwind_asking() ? -1 : NEXT(MINCORE, mincore)(start, bytes, resident);
}
