// Leads calls to the shim that no preloaded symbol would catch.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

struct redirection {
    const char *name;
    const void *target;
};

// Makes functions jump to their targets, for the calls that a library makes to itself past the PLT.
// Their bodies are never run again. All or none. Returns 0 or -errno. Only while no other
// thread can be using the library.
long redirect_code(const struct link_map *library, const struct redirection *list, size_t count);

// Makes the library's symbols name their targets, for every later lookup. The functions stay as
// they are, so other threads may run. All or none. Returns 0 or -errno.
long redirect_symbols(const struct link_map *library, const struct redirection *list, size_t count);

// Whether that worked for libc's code, so that the calls made inside libc are seen. Any thread may
// ask.
bool redirect_is_in_place(void);
