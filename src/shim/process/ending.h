// Marks the trace when the program exits or execs, so that only a killed one looks unfinished. Any
// thread may call these, also in a signal handler.
#pragma once

#include "wire/format.h"

void ending_start(void);
void ending_mark_exit(int status);

// Around a call that returns only if the process goes on, or in a child with a trace of its own.
// The second takes the first's answer, and passes the call's result on.
enum wire_state ending_expect(enum wire_state state);
int ending_carry_on(enum wire_state marked, int result);
