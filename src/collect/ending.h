// Completes the trace of a process that ended without telling the shim, with what its parent knows:
// that it was killed, or that it made the exit call itself, as Go programs do.
#pragma once

#include "trace/file.h"

// Does nothing unless the process is a child of this one that has not been reaped.
void ending_record(struct trace_file *file);
