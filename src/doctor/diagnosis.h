// What stands between a program and its trace, and how to start it traced. Never prints.
#pragma once

#include "doctor/recipe.h"
#include "doctor/start/start.h"

enum severity {
    SEVERITY_PROBLEM, // no usable trace comes of it, or the program does not start
    SEVERITY_LIMIT,   // the trace lacks something, or a setting has no effect
    SEVERITY_NOTE,
};

// Who removes the cause.
enum remedy {
    REMEDY_NONE,          // nothing short of another build of the program
    REMEDY_BY_HAND,       // the operator, as `cure` says
    REMEDY_RECIPE,        // the recipe as it is, or with `drop_in_line`
    REMEDY_OWN_DIRECTORY, // for a unit, a directory that the recipe adds; else by hand
};

struct remark {
    const char *id;
    enum severity severity;
    enum remedy remedy;
    char *text;
    char *cure;         // or NULL
    char *drop_in_line; // or NULL
};

struct diagnosis {
    const struct start *start;
    const char *trace_path; // of the present run, or NULL
    char *directory;        // where a trace would go, before the recipe
    GArray *remarks;        // struct remark, the gravest first
    unsigned problems;
    struct recipe recipe;
};

// "problem", "limit" or "note".
const char *severity_name(enum severity severity);

// `start` must outlive the result.
void diagnose(const struct start *start, struct diagnosis *diagnosis);
void diagnosis_clear(struct diagnosis *diagnosis);
