// Starts and stops the tracer in a process that is already running. Errors are INJECT_ERROR.
#pragma once

#include "trace/full/events.h"

#include <sys/types.h>

struct attach_wish {
    const char *directory; // or NULL for the default
    uint64_t duration_ns;  // after which the shim stops recording, should nobody detach; 0: never
};

struct attach_result {
    char *path;       // of the trace, as this process reaches it
    GPtrArray *notes; // sentences for the user
};

// `progress` is that of the heap's walk, and may be NULL. Clear the result in any case.
bool attach_process(pid_t pid, struct attach_wish wish, const struct progress *progress,
                    struct attach_result *result, GError **error);

// Ends the trace that began at this time, or with 0 any. `path` is then NULL if it cannot be found.
bool attach_undo(pid_t pid, uint64_t start_monotonic_ns, struct attach_result *result,
                 GError **error);

void attach_result_clear(struct attach_result *result);
