// Where the shim would put a program's trace, and what would stop it there.
#pragma once

#include "doctor/start/start.h"

// MALLTRACE_DIR, or the first default in which the program can create a file.
char *trace_directory(const struct start *start);

// Why the program's user could not create a file there, sandboxes aside, or NULL.
char *trace_directory_objection(const struct start *start, const char *directory);
