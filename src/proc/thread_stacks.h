// Thread stacks in another process. They have no name, and are known by the guard below each.
#pragma once

#include <glib.h>
#include <stdint.h>

// How many bytes at the start of this struct proc_mapping are a thread's stack; 0 if none.
uint64_t thread_stack_bytes(const GArray *mappings, guint index, GHashTable *sizes);

// How often each size occurs among the guarded mappings.
GHashTable *thread_stack_sizes(const GArray *mappings);
