// Gives a new, mapped trace its header, which makes it readable, and begins tracing. For start-up,
// for an attach and for a fork child.
#pragma once

#include <stdbool.h>

void header_publish(bool forked);
