// Who this process is, as the trace's header tells it. For start-up and for a fork child.
#pragma once

#include "shim/base/launch.h"
#include "wire/format.h"

// The parts that a fork child shares with its parent.
extern struct wire_process identity;

// Fills in the name and the executable, which is all that an untraced program needs.
void identity_read_name(const struct launch *launch);
void identity_read_arguments(const struct launch *launch);
void identity_read_rest(const struct launch *launch);

// In place of those three, for an attach: takes what the tool has read from outside.
void identity_adopt(const struct wire_process *given);

// Completes the identity for a trace that starts now.
void identity_describe(struct wire_process *process, bool forked);

// Leaves `host`, which is all zeros, empty if there is no /proc.
void identity_read_host(char host[WIRE_HOST_BYTES]);

// Notes what the program has written over its arguments. For the thread that holds the ticks' lock.
void identity_follow_title(struct wire_process *process);
