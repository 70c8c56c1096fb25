// Makes functions of libc jump to the shim, for the calls that libc makes to itself past the PLT.
// The function's body is never run again. For start-up, while there is one thread.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct redirection {
    const char *name;
    const void *target;
};

// All or none. Returns 0 or -errno.
long redirect_libc(const struct redirection *list, size_t count);

// Whether that worked, so that the calls made inside libc are seen. Any thread may ask.
bool redirect_is_in_place(void);
