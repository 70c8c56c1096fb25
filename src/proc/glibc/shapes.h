// glibc's heaps by the shape of their mappings, for when the process's memory cannot be read.
#pragma once

#include "proc/glibc/walk.h"

// An array of struct glibc_heap in address order. `arena` is 0 for the program break's, else 1.
GArray *glibc_heaps_by_shape(const struct process *process);
