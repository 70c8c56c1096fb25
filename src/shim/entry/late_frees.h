// A detached thread ends, after its key destructors, by having the loader free the blocks of
// earlier threads. If it never used the heap and the shim asked jemalloc for their size, jemalloc
// would link the thread into its lists with nothing left to unlink it, and crash once the stack is
// reused. So such a block waits for the next checkpoint of a thread that allocates. Lock-free.
#pragma once

#include <stdbool.h>

// Whether the block was put aside, and so must not be freed now.
bool late_frees_take(void *block, const void *caller);

// Frees what was put aside. For a thread that has just left an allocation.
void late_frees_finish(void);
