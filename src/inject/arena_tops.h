// Gives back the inside of the top chunks of glibc's thread arenas, which malloc_trim leaves.
#pragma once

#include "inject/borrow.h"
#include "proc/glibc/walk.h"

// The walk must be writable, and may be old, since an arena lasts as long as its process. Takes
// each arena's lock in turn, and makes futex and madvise calls.
bool arena_tops_release(const struct inject_target *target, struct inject_loan *loan,
                        const struct glibc_walk *walk, GError **error);
