// dlmopen, which brings in a second libc.
#include "shim/backends/backend.h"
#include "shim/process/namespaces.h"
#include "shim/process/startup.h"

#include <dlfcn.h>

// Passed on by a jump, since the loader searches the run path of whoever called it.
EXPORT void *dlmopen(Lmid_t space, const char *file, int flags)
{
    if (self.state == STATE_NEW)
        startup_attach_thread();
    if (space == LM_ID_NEWLM)
        namespaces_await();
    return NEXT_OF_LIBDL(DLMOPEN, dlmopen)(space, file, flags);
}
