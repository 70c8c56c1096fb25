// Puts a shim that was loaded late in the way of the process's calls, and takes it out again. No
// code is changed. The words that are already bound are, and so is each function's entry in its
// library's symbol table, so that the loader itself leads later lookups here: lazy binding, dlsym
// and the libraries that are opened afterwards.
//
// A pointer that the program has copied keeps its target, so the shim is never unloaded. The caller
// keeps the loader from changing its list.
#pragma once

// Both return 0 or -errno. After a failure some calls are led here, until the second succeeds.
long wiring_connect(void);
long wiring_disconnect(void);
