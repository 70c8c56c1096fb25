// For a fork from a signal handler that has interrupted the shim. The child may return into code
// that holds pointers into its parent's trace, and is halfway through a change there. So the child
// gets no trace: a private copy takes the place of the parent's, and that code finishes on it.
#pragma once

// Before the fork, if there is a trace: the copy. NULL if it cannot be had, and then the child
// keeps its parent's mapping.
void *stand_in_make(void);

// These take NULL too.
void stand_in_install(void *copy); // in the child
void stand_in_drop(void *copy);    // in the parent
