// Gets libmalltrace.so into a running process, and finds its control function there.
#pragma once

#include "inject/borrow.h"

// `control` is 0 if the process has not loaded the shim. Refuses one that was started with it.
bool library_find_control(const struct inject_target *target, uint64_t *control, GError **error);

// Where the process cannot read the tool's own, it gets a copy, which is removed at once.
bool library_load(const struct inject_target *target, struct inject_loan *loan, uint64_t *control,
                  GError **error);

// Both set the error and return false.
bool library_fail_preloaded(pid_t pid, GError **error);
bool library_fail_other_release(pid_t pid, GError **error);
