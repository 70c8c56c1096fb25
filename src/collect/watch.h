// Follows one running process from outside, across its execs, and adds to its trace.
#pragma once

#include "collect/collector.h"
#include "trace/trace.h"

typedef struct watch {
    pid_t pid;
    const char *name, *path; // of the program that it runs now, and of that one's trace

    bool may_share;
    struct trace_file *file;
    struct collector *collector; // NULL if the trace has another
    struct collector_pace pace;
} Watch;

// `operand` is a pid or a trace's path. With `may_share`, a trace that has a collector already is
// only read; without, that is an error.
struct watch *watch_start(const char *operand, bool may_share, GError **error);
void watch_free(struct watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

// Call it every COLLECTOR_STEP_MS. False once the process has ended, which after an exec can take
// a moment to tell. An error does not end the watch.
bool watch_step(struct watch *watch, GError **error);

enum trace_state watch_state(struct watch *watch);

// The trace as it is now, with a fresh look from outside.
struct trace *watch_read(struct watch *watch, GError **error);
