// How `malltrace attach` and `detach` talk to a shim that they have loaded into a running process:
// a borrowed thread calls one function with an order, and the rest goes through a mailbox. None of
// this is stored in a trace.
//
// Each order leaves the process whole, so the tool may die between any two.
#pragma once

#include "wire/format.h"

#include <limits.h>

// long malltrace_control(long protocol, long order, long argument)
#define WIRE_CONTROL_SYMBOL "malltrace_control"

enum wire_order {
    WIRE_ORDER_OPEN,  // its outcome is the mailbox's address, if it is none of those below
    WIRE_ORDER_START, // as the mailbox says
    WIRE_ORDER_STOP,  // the trace whose start_monotonic_ns is the argument, or with 0 any
};

// A shim stays loaded for good, so it may be another release's. These numbers never change.
enum wire_outcome {
    WIRE_DONE,
    WIRE_OTHER_PROTOCOL,
    WIRE_PRELOADED,
    WIRE_BUSY,       // a thread is still inside the shim; the order may be given again
    WIRE_NEEDLESS,   // it is tracing already, or is not tracing what it was told to stop
    WIRE_IMPOSSIBLE, // the mailbox's message says why
    WIRE_OUTCOMES
};

struct wire_older_sample {
    uint64_t address, usable_bytes;
    float weight;
    uint16_t arena; // or WIRE_NO_ARENA
};

struct wire_older_window {
    uint64_t number, word; // as in wire/census.h
};

// Room for the kernel's default limit on mappings, and for all that the census can hold.
enum {
    WIRE_SEED_RANGES = 65536,
    WIRE_SEED_SAMPLES = 4096,
    WIRE_SEED_WINDOWS = 768 * WIRE_LEAF_WINDOWS,
};

// What the process had before its trace began, as seen from outside. Only a walk of glibc's heap
// fills in more than the ranges.
struct wire_seed {
    uint32_t is_walked;
    uint32_t range_count, arena_count, sample_count, window_count; // each may exceed its room
    uint64_t break_start;                                          // or 0
    struct wire_threshold_drift drift;
    struct wire_class_counts live[WIRE_SIZE_CLASSES];
    uint64_t arena_addresses[WIRE_MAX_ARENAS];
    struct wire_older_sample samples[WIRE_SEED_SAMPLES];
    struct wire_range ranges[WIRE_SEED_RANGES]; // a later one covers an earlier one
    struct wire_older_window windows[WIRE_SEED_WINDOWS];
};

struct wire_request {
    char directory[PATH_MAX]; // absolute, or empty for the default
    char variables[512];      // MALLTRACE_NAME=value, as a list like the process's settings
    uint64_t duration_ns;     // after which the shim stops recording by itself; 0: never
    struct wire_attachment attachment;
    // Its name, executable, arguments, settings and main_stack_end. By now the program may have
    // written over the stack where a preloaded shim finds them.
    struct wire_process process;
};

struct wire_mailbox {
    char message[768]; // the shim's, for the tool to print
    struct wire_request request;
    struct wire_seed seed;
};

// Raise the first term for a change that leaves the size as it is.
#define WIRE_PROTOCOL (((long)1 << 32) + (long)sizeof(struct wire_mailbox))
