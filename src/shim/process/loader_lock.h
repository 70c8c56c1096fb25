// Runs a function while no other thread is inside dlopen or dlclose, so that every object in the
// loader's list is whole, relocated and stays. It waits for that, so only a thread that the tool
// has borrowed calls it, one at a time.
//
// The loader lends its lock to nobody, but dlsym holds it while it runs a symbol's resolver.
#pragma once

// Returns the function's result, which is 0 or -errno.
long loader_lock_run(long (*function)(void));

// For the resolver of the symbol that is there for this.
void loader_lock_on_resolve(void);
