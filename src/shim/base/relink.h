// Changes the function that loaded objects reach through a symbol which is already bound. Each
// change is one atomic store to data, so other threads may run. The caller keeps the loader from
// changing its list meanwhile.
#pragma once

#include <stddef.h>

struct relink {
    const char *name;
    const void *from, *to;
};

// Only a word that the loader bound to that name, and that holds `from`, is changed: a library
// that was bound to another definition stays with it. Goes on after a failure, and returns 0 or the
// first -errno.
long relink_objects(const struct relink *list, size_t count);
