// Gives each distinct stack one record in the trace. Lock-free; any thread may call it.
#pragma once

// The site of the calling thread's stack, or WIRE_UNKNOWN_SITE.
unsigned sites_find_current(void);

// The same, for a mapping. An allocator that is built into the program maps memory under every
// stack that allocates, so once a function has mapped under a few, only its callers are told apart.
unsigned sites_find_mapper(void);

// In a fork child, after its sites were copied: keeps their stacks and clears their sums.
void sites_reindex(void);
