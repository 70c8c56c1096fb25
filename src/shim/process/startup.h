// Starts the shim, from its constructor or from the first call that comes before that. Either way
// the process has one thread, unless the shim is late (attach.h).
#pragma once

#include <stdbool.h>

extern bool has_started __attribute__((visibility("hidden")));

void startup(void);

// For a thread in STATE_NEW.
void startup_attach_thread(void);

static inline void startup_if_needed(void)
{
    if (__builtin_expect(!has_started, 0))
        startup();
}
