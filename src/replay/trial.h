// Runs programs on a backend, one at a time and under the shim, which is what sees madvise calls
// inside glibc. Owns a scratch directory for their traces.
//
// There is one trial at a time. A signal that would end the tool takes effect in trial_free.
#pragma once

#include "replay/tally.h"
#include "trace/trace.h"

#include <sys/resource.h>

struct trial;

struct trial *trial_new(GError **error);
void trial_free(struct trial *trial);

struct trial_program {
    char **argv;
    const struct backend_spec *backend;
    bool is_worker;   // it inherits no allocator setting, and runs in the scratch directory
    bool show_output; // on the tool's stderr; otherwise only the last line of its errors is kept
    bool without_huge_pages;
    int input_fd;    // -1: nothing to read
    int readings_fd; // becomes SCRIPT_READINGS_FD, or is -1
};

struct trial_outcome {
    uint64_t wall_ns;
    struct rusage usage;
    char *last_words;    // on stderr, or NULL
    char *failure;       // why the run does not count, or NULL
    struct trace *trace; // of the process with the highest RSS; NULL only with a failure
    unsigned processes;
};

bool trial_start(struct trial *trial, const struct trial_program *program, GError **error);

pid_t trial_child(const struct trial *trial);

// Waits for the program. False only if the tool was told to end. Clear the outcome in either case.
bool trial_finish(struct trial *trial, struct trial_outcome *outcome, GError **error);
void trial_outcome_clear(struct trial_outcome *outcome);

// Sets the run's madvise figures from a trace.
void trial_count_madvise(const struct trace *trace, struct tally_run *run);

// 0 if it was not observed.
uint64_t trial_peak_rss_bytes(const struct trace *trace, uint64_t until_ns);
