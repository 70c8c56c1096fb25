// The calls that are wrapped only to keep the stack walk safe.
#include "shim/backends/backend.h"
#include "shim/base/bookkeeping.h"
#include "shim/base/tracing.h"
#include "shim/process/startup.h"
#include "shim/sample/modules.h"
#include "shim/sample/side_stack.h"
#include "shim/sample/unwind.h"

#include <dlfcn.h>
#include <unistd.h>

EXPORT int dlclose(void *handle)
{
    startup_if_needed();
    bool guards_list = is_tracing() && modules_walks_loaders_list();
    if (guards_list)
        side_stack_close();
    int result = NEXT_OF_LIBDL(DLCLOSE, dlclose)(handle);
    if (is_tracing())
        unwind_forget();
    if (guards_list)
        side_stack_reopen();
    return result;
}

static void take_a_stack(void)
{
    if (bookkeeping_is_interrupted())
        return;
    BOOKKEEPING;
    struct stack stack;
    if (is_tracing())
        unwind_stack(&stack);
}

// libunwind is loaded for the first stack, and is unlikely to be under the new root.
EXPORT int chroot(const char *path)
{
    startup_if_needed();
    take_a_stack();
    return NEXT(CHROOT, chroot)(path);
}
