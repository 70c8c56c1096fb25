// Changes the control block of a live trace, which the shim reads on its slow path.
#pragma once

#include "trace/file.h"

// The file that the running process behind a path or a pid writes. Any other trace is an error.
struct trace_file *control_open(const char *operand, GError **error);

struct sampling {
    uint64_t bytes; // the mean interval
    bool fixed;     // if not, it yields to the shim's CPU budget
};

struct sampling_change {
    const char *process_name; // lasts as long as the file
    struct sampling before;
    bool census_stays_off;
};

bool control_set_sampling(const struct trace_file *file, struct sampling wanted,
                          struct sampling_change *change, GError **error);

// Becomes the trace's one collector until the file is closed, and exempts the trace from
// MALLTRACE_KEEP. The error is TRACE_ERROR_REFUSED if it has a collector already.
bool control_claim(const struct trace_file *file, GError **error);
