// Which of a running process's libraries serves its malloc, by the order in which the loader looks
// symbols up. Addresses do not show that order: a library can land in a gap above an earlier one.
#pragma once

#include "proc/process.h"

// NULL if there is none, as in a static program. The shim does not count.
const struct process_module *malloc_library(const struct process *process);

// The same, but only if that library was preloaded and the process's variables no longer say so.
const struct process_module *malloc_library_of_lost_preload(const struct process *process);
