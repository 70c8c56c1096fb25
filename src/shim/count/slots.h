// Gives each thread a slot in the trace, and hands it on when the thread ends. Each thread calls
// these for itself, after start-up.
//
//      slot->owner = self.tid, for as long as a thread has a slot of its own
#pragma once

#include "shim/base/thread.h"

// Takes the pthread key whose destructor hands slots on.
void slots_start(void);

// Gives a thread in STATE_NEW a slot, or the state STATE_OFF.
void slots_attach_thread(void);

// For a thread that awaits a slot in a later trace (base/visits.h), during a visit.
void slots_renew_thread(void);

// The fastest state that this thread's slot and the backend allow.
enum state slots_counting_state(void);

// Forgets every slot, while no thread is at work on the trace.
void slots_reset(void);

// For the one thread of a fork child: forgets every slot, and attaches again.
void slots_after_fork(void);
