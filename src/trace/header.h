// Reads the header of a trace file, or of a snapshot, in any version.
#pragma once

#include "trace/error.h"
#include "trace/layout.h"

// `stored` has the first sizeof *header of the file's `file_bytes`, or all of them if that is less.
// The header comes out in today's layout, with its strings terminated and its sections in the file.
bool trace_read_header(struct wire_header *header, const void *stored, uint64_t file_bytes,
                       const char *path, GError **error);
