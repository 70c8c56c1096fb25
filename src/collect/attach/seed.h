// Gathers what a process already has, for its new trace to start from: its mappings, and on glibc
// its heap, block by block. The process goes on meanwhile.
#pragma once

#include "trace/full/events.h"
#include "wire/attach.h"

#include <sys/types.h>

// The seed must be all zeros. A heap that cannot be walked adds a sentence to `notes`.
bool seed_fill(struct wire_seed *seed, pid_t pid, enum wire_allocator allocator,
               const struct progress *progress, GPtrArray *notes, GError **error);
