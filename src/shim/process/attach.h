// The shim's side of wire/attach.h. A shim that is opened in a running process does nothing until
// it is told to, and never writes to stderr.
#pragma once

#include "wire/attach.h"

// In place of the start-up of a preloaded shim, from the constructor.
void attach_prepare(void);

// For a thread that the tool has borrowed.
long attach_obey(enum wire_order order, uint64_t argument);
