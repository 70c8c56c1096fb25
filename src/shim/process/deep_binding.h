// A library that is opened with RTLD_DEEPBIND finds malloc in libc, past every preloaded one. Where
// libc's is the backend, both lead to the same heap, so libc's symbols are made to name the shim's
// entry points. On another backend that would move the library's blocks to a different allocator,
// so there its calls stay unseen, and glibc's heap counts as mappings of the program.
#pragma once

// For start-up, while there is one thread.
void deep_binding_start(void);
