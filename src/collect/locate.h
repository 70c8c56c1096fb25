// Finds the trace that a command line names, and the process behind a trace.
#pragma once

#include "collect/directories.h"

// The pid that an argument names, or 0 if it is not a number or a file has that name.
pid_t locate_parse_pid(const char *argument);

// The path to open for a file, a pid, or NULL, which means the newest trace. A live pid's trace is
// found even if it was renamed or deleted, or lies in another mount namespace. The error is
// TRACE_ERROR_UNTRACED for a live process that has none.
char *locate_trace(const char *argument, GError **error);
char *locate_trace_of(pid_t pid, GError **error);

// The pid, as this process sees it, that writes a running trace; 0 if none can be seen.
pid_t locate_process(const struct trace_file *file);
