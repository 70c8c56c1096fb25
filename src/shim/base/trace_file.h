// Creates the trace file and maps it. For start-up, an attach and a fork child.
#pragma once

#include <stdbool.h>

// Maps a new, empty trace, in place of the parent's in a fork child. Returns 0, or -errno with
// nothing changed.
long trace_file_create(void);

// The directory of the trace, or the one that was last tried.
const char *trace_file_directory(void);

bool trace_file_is_mapped(void);

// Whether that directory is a tmpfs.
bool trace_file_is_in_memory(void);

// In a fork child that has no trace of its own: lets go of the parent's.
void trace_file_abandon(void);

// Lets go of a trace in which threads still have slots. Zeros take the place of those.
void trace_file_retire(void);
