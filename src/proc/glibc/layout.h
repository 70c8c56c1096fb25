// Which of glibc's layouts a running process has.
#pragma once

#include "proc/resident_memory.h"
#include "wire/glibc_layout.h"

// The mapped libc, and its layout. `version` is filled in also when there is none for it.
const struct glibc_layout *glibc_layout_of(const struct process *process,
                                           const struct resident_memory *memory,
                                           const struct process_module **libc, char version[16],
                                           GError **error);
