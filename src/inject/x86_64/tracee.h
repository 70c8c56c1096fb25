// One thread under ptrace: stopping it, letting it run to its next stop, and letting it go.
// The caller has SIGCHLD blocked.
#pragma once

#include "inject/task.h"

#include <sys/user.h>

enum stop_kind {
    STOP_INTERRUPT, // ours. The kernel restarts a system call on the way out of this one
    STOP_GROUP,     // the whole process has been stopped
    STOP_SYSTEM_CALL,
    STOP_SIGNAL,
    STOP_GONE,
    STOP_OVERDUE, // it is still running
};

struct tracee {
    struct task task;
    enum stop_kind stop;
    int signal;                        // at STOP_SIGNAL: what it gets when it goes on; else 0
    struct user_regs_struct registers; // at the stop
};

// Sets errno if it fails.
bool tracee_seize(struct tracee *tracee);

// These wait for the next stop, for a minute, or for a second once the user wants the tool to end.
enum stop_kind tracee_interrupt(struct tracee *tracee);
enum stop_kind tracee_run(struct tracee *tracee);
enum stop_kind tracee_run_to_system_call(struct tracee *tracee); // its entry or its exit

bool tracee_set_registers(struct tracee *tracee, const struct user_regs_struct *registers);
bool tracee_get_mask(const struct tracee *tracee, uint64_t *mask);
bool tracee_set_mask(const struct tracee *tracee, uint64_t mask);

// From any state.
void tracee_release(struct tracee *tracee);
