// Maps a shared library for the shim alone. dlopen cannot be called from inside malloc: it
// allocates, takes the loader's lock, and shows the library's symbols to the host. This does none
// of that, and in return does less: it loads no dependency, runs no constructor and gives no
// thread-local storage. One thread at a time.
#pragma once

#include "shim/base/lookup.h"

#include <sys/types.h>

#define ANY_OWNER ((uid_t) - 1)

// What an undefined symbol is bound to, or NULL.
typedef void *import_finder(const char *name, bool is_function, bool is_weak);

// Returns 0, and a `library` for lookup_in, or -errno. The file must be root's or `owner`'s.
long private_library_load(const char *path, uid_t owner, import_finder *find_import,
                          struct link_map *library);

// In a fork child: closes the file that a vanished thread was mapping.
void private_library_after_fork(void);
