// The system calls in which a thread is idle: it holds none of an allocator's locks there, and can
// be put back. Pure functions.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// What a loan does to the wait, from least to most.
enum wait_kind {
    WAIT_RESUMES,     // nothing, even if the tool dies
    WAIT_COUNTS_DOWN, // if the tool dies, its timeout starts over
    WAIT_MAY_FAIL,    // if the tool dies, it can end in EINTR, as after SIGSTOP and SIGCONT
    WAIT_STARTS_OVER, // the same, and a timeout starts over in any case
    WAIT_UNSAFE,
};

enum wait_kind wait_kind(long number, const uint64_t arguments[6]);

// Whether the call fails with EINTR after a stop, and may simply be made again.
bool wait_can_be_repeated(long number);
