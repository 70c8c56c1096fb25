// What the tool and the replay worker say to each other. Both come from one build.
//
//      replay-worker HANDLES MEMORY_LIMIT_BYTES recorded|real
//
// The worker reads steps from its standard input and writes readings to SCRIPT_READINGS_FD. A block
// is known by a handle, a number below HANDLES. One thread runs at a time, so the script fixes the
// order of every call, and a replay gives the same answer on a busy machine.
#pragma once

#include <stdint.h>

enum { SCRIPT_READINGS_FD = 3 };

// Thread 0 is the worker's main thread. Any other starts when it is first switched to.
enum { SCRIPT_THREADS = 2048 };

// A worker that waits in real time cuts longer pauses to this. It is thrice jemalloc's decay time.
enum { SCRIPT_LONGEST_PAUSE_S = 30 };

enum script_code {
    SCRIPT_MALLOC,
    SCRIPT_CALLOC,
    SCRIPT_ALIGNED,
    SCRIPT_REALLOC,
    SCRIPT_FREE,
    SCRIPT_TOUCH, // writes to each page of the block's first `bytes`
    SCRIPT_TRIM,
    SCRIPT_SWITCH, // to the thread that `handle` numbers
    SCRIPT_EXIT,   // ends this thread; thread 0 goes on
    SCRIPT_CLOCK,  // takes a reading, then moves the time on to `bytes` ns
};

struct script_step {
    uint64_t bytes;
    uint32_t handle;
    uint8_t code; // enum script_code
    uint8_t alignment_log2;
    uint8_t touch;   // of an allocation: write to every page of it
    uint8_t hurries; // of SCRIPT_CLOCK: even a worker that really waits does not
};

// Of the worker's private anonymous memory. Its own tables and stacks are shared memory.
struct script_reading {
    uint64_t time_ns;
    uint64_t bytes;
    uint64_t peak_bytes; // since the reading before
};
