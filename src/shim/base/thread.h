// What every room knows of a thread: its state, its id and its slot in the trace. Each module keeps
// the rest for itself. Only the thread and its signal handlers touch `self`.
#pragma once

#include "shim/base/sections.h"
#include "shim/base/system.h"

// One byte decides what an entry point does, so that the fast path has a single test.
enum state {
    STATE_NEW, // has not been seen yet

    // Calls are counted.
    STATE_FAST_HEADER, // with SHORTCUT_HEADER
    STATE_FAST_TABLE,  // with SHORTCUT_TABLE
    STATE_FAST_FULL,   // with either, in full mode
    STATE_GENERAL,
    STATE_IN_NEW, // in the backend's operator new, which may run the program's new_handler

    // Calls are only forwarded. A backend that calls its own entry points is counted once.
    STATE_OFF,
    STATE_IN_MALLOC,
    STATE_IN_FREE,
    STATE_IN_REALLOC,
    STATE_IN_TRIM,
    STATE_IN_SHIM,
};

struct thread {
    uint8_t state; // enum state
    bool shares_slot;
    bool has_used_heap;
    bool is_bookkeeping; // see bookkeeping.h
    uint32_t tid;
    struct wire_slot *slot;

    // The fast path keeps its argument here during a call, which costs less than saving a register.
    size_t kept_bytes;

    // See visits.h.
    uint32_t trace_number;
    bool is_shut_out, awaits_slot;
};

extern PER_THREAD struct thread self __attribute__((visibility("hidden")));

// Above every real thread id.
enum { FIRST_INVENTED_TID = 1 << 30 };

// A signal handler sees the new state after all that comes before this, and before all that
// follows.
static inline void thread_set_state(enum state state)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    self.state = state;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

// Stops counting this thread's calls.
void thread_switch_off(void);

void thread_read_name(void);
uint32_t thread_id(void);

// Writes an event to this thread's ring, or to the shared one, with the thread's id.
void thread_log(struct wire_event *event);
