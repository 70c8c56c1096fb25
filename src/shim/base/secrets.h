// Finds the password in a command-line argument, so that it never reaches the trace. It would
// rather hide too much. A pure function.
#pragma once

#include <stddef.h>

// How many of the argument's first bytes may be recorded.
size_t secrets_public_length(const char *previous, const char *argument);
