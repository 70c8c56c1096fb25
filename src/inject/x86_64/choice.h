// Finds a thread that is safe to borrow, and stops it.
#pragma once

#include "inject/borrow.h"
#include "inject/x86_64/tracee.h"

// On success the thread is at STOP_INTERRUPT, in a wait that starts again when it goes on.
bool choice_stop_thread(struct inject_target *target, const struct inject_system_call *system_calls,
                        struct tracee *tracee, GError **error);

// Lets it go, and notes what the next choice must know.
void choice_release_thread(struct inject_target *target, struct tracee *tracee);
