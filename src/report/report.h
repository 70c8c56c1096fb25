// From a trace to a finished report: the analysis, the findings and the verdict. Every output
// format starts from this. Text may quote the trace, so outputs escape it.
#pragma once

#include "findings/finding.h"

// All zeros gives the whole run.
struct report_options {
    const char *from, *to;   // see window_parse()
    struct symbols *symbols; // the caller's, already following this trace; NULL: the report's own
    const struct progress *progress; // of reading a full trace; may be NULL
    bool skip_full_history; // do not read a full trace's events, which takes time, for exactness
};

// Something that was looked at and is in order.
struct check {
    const char *topic; // one word
    char *text;
};

struct report {
    const struct trace *trace;
    struct analysis *analysis;
    TRACE_TABLE(struct finding) findings; // most important first; none for a healthy run
    const struct ledger *ledger; // what the verdict is about: the first finding's, else the peak

    char *headline;     // "mariadbd (pid 7), running 25 s, 44 threads, allocator glibc 2.36..."
    GPtrArray *verdict; // of char *: the answer, in a few sentences; the first can stand alone
    GPtrArray *caveats; // of char *: sentences on what the trace cannot show, or how it ended
    GArray *checks;     // of struct check

    struct symbols *own_symbols;
};

// The trace must outlive the report. Fails only on a window that makes no sense, so never when
// `options` is NULL.
struct report *report_new(const struct trace *trace, const struct report_options *options,
                          GError **error);
void report_free(struct report *report);

// NULL if that rule did not fire.
const struct finding *report_finding(const struct report *report, const char *id);
