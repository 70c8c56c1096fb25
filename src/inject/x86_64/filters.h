// Whether a stopped thread's seccomp filters let it be borrowed.
#pragma once

#include "inject/borrow.h"
#include "inject/task.h"

// Checks the loan's own system calls, and those of the functions that it is for.
bool filters_check(const struct task *task, const struct inject_system_call *system_calls,
                   GError **error);
