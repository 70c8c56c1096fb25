// Runs a command under the shim, follows every process that it starts, and delivers their traces.
#pragma once

#include "collect/command.h"
#include "collect/spool.h"

// Each text but the destination may be NULL, which leaves the choice to the environment.
struct run_options {
    const char *destination; // a directory, which is made if need be
    const char *backend;     // see collect/backend.h
    const char *sample, *only;
    bool full;
    void (*on_lingering)(const char *name); // the command has ended, and its daemons go on; or NULL
};

typedef struct run_outcome {
    GError *not_started; // why the command could not be executed, or NULL
    struct command command;
    struct spool_outcome traces;
    char *spool_root; // where those that were not delivered stay
} RunOutcome;

// NULL if it did not get as far as trying the command.
struct run_outcome *run_traced(char **argv, const struct run_options *options, GError **error);
void run_outcome_free(struct run_outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunOutcome, run_outcome_free)
