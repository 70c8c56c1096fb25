// The directories in which traces are kept, and the traces in them.
#pragma once

#include "trace/file.h"

// The directories that `run` makes, inside a default one, have names that start so.
#define LOCATE_RUN_PREFIX "malltrace-run-"

// MALLTRACE_DIR as the shim reads it: blank is unset, which gives NULL, and "~" is the home.
char *locate_chosen_directory(void);

// Where the shim would write: MALLTRACE_DIR, /dev/shm, $TMPDIR and /tmp; then ".". Those that
// exist, each once.
char **locate_directories(void);

// Where to look unless told otherwise: MALLTRACE_DIR alone if it is set, else the default ones.
char **locate_default_directories(bool with_current);

// Fails unless each can be listed.
bool locate_check_directories(char **directories, GError **error);

// A trace that was found. Its file has been closed.
struct located_trace {
    char *path;
    enum trace_state state;
    bool full, packed;
    char *name, *backend;
    uint32_t pid;
    uint64_t start_realtime_ns;
    uint64_t stored_bytes;
};

// The traces in these directories and in their run directories, oldest first. `unreadable`, if not
// NULL, receives a GError for each file that has a trace's name and does not open.
GPtrArray *locate_all(char **directories, GPtrArray *unreadable);
