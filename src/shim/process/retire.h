// Puts a shim that was loaded late back to sleep, with nothing left of its trace, so that it can
// begin another. One thread at a time, which holds retire_lock.
#pragma once

#include "shim/base/try_lock.h"

// Also held for all else that attaching and detaching do.
extern struct try_lock retire_lock __attribute__((visibility("hidden")));

// Once tracing has stopped and the last visit is over: lets go of the file, and empties the tables.
void retire_trace(void);

// An attach is to one process, so its fork child goes on untraced.
void retire_in_child(void);
