// From a model to a finished report: the analysis, the findings and the verdict. Every output
// format starts from this. Text may quote the trace, so outputs escape it.
#pragma once

#include "report/prescription.h"

// Something that was looked at and is in order.
struct check {
    const char *topic; // one word
    char *text;
};

// A reason why a report without a warning cannot say that there is nothing to fix.
struct doubt {
    const char *name;
    char *reason;          // a clause without a full stop
    const char *next_step; // a sentence
};

enum health { HEALTH_HEALTHY, HEALTH_INCONCLUSIVE, HEALTH_PROBLEM };

// "healthy", "inconclusive" or "problem".
const char *health_name(enum health health);

enum health health_of(bool has_warning, const GArray *doubts);

struct report {
    const struct model *model;
    struct analysis *analysis;
    MODEL_TABLE(struct finding) findings; // the gravest first
    GArray *doubts;                       // of struct doubt
    enum health health; // a problem if there is a warning, else inconclusive if there is a doubt
    const struct ledger *ledger; // what the verdict is about: a warning's, now or the peak
    struct prescription prescription;

    char *headline;     // "mariadbd on db1, pid 7, 2026-03-01 14:05 UTC, running for 25 s, ..."
    GPtrArray *verdict; // of char *: the answer, in a few sentences; the first can stand alone
    GPtrArray *caveats; // of char *: sentences on what the trace cannot show, or how it ended
    GArray *checks;     // of struct check

    // Of a process that is not traced: how it starts, and how to trace it then. Else NULL.
    struct start *start;
    struct diagnosis *next_start;
};

// The model must outlive the report. `from` and `to` are as for window_parse(), and this fails only
// if they make no sense, so never when both are NULL.
struct report *report_new(const struct model *model, const char *from, const char *to,
                          GError **error);
void report_free(struct report *report);

// How many of the findings are warnings or worse. Those come first.
size_t report_warnings(const struct report *report);

// NULL if that rule did not fire.
const struct finding *report_finding(const struct report *report, const char *id);
