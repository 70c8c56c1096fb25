// Which allocator a live process uses, and the way to its functions.
#pragma once

#include "inject/borrow.h"

struct provider {
    struct remote remote; // works while there is a loan
    const struct inject_target *target;
    const struct allocator *allocator;
    const struct inject_object *object;
    const struct inject_object *shim; // if it stands before that, so that it sees our calls
    const char *prefix;               // of the functions' names

    struct inject_loan *loan;
    GError *error; // of the first call that failed; the caller takes it
};

// Refuses one that cannot be asked for its free memory.
bool provider_find(const struct inject_target *target, struct provider *provider, GError **error);
