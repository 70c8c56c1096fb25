// dlmopen gives a library a second libc, whose heap no preloaded library can reach. Its blocks stay
// uncounted, but its kernel calls are redirected like the first libc's, so that heap shows as
// mappings of the program, under the stacks that made it grow.
//
// The code must be patched after the loader has mapped it and before it runs, and dlmopen must see
// its real caller, so it is entered by a jump. The loader allocates in between: until then the
// thread is kept off the fast path. Each thread calls these for itself.
#pragma once

#include "shim/base/thread.h"

// The state to go back to, or STATE_NEW if the thread awaits no namespace.
extern PER_THREAD uint8_t namespaces_outer_state __attribute__((visibility("hidden")));

// Just before a dlmopen that makes a new namespace.
void namespaces_await(void);

void namespaces_look(const void *caller);

// Before an allocation that does not take the fast path.
static inline void namespaces_look_if_awaited(const void *caller)
{
    if (unlikely(namespaces_outer_state != STATE_NEW))
        namespaces_look(caller);
}
