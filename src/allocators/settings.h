// Reads and changes the allocators' variables in an environment.
#pragma once

#include "allocators/allocator.h"

// The value of one option in a list, or NULL. The caller frees it.
char *settings_option(GStrv settings, const struct option_list *list, const char *option);

// What to put in the environment so that `setting`, a NAME=value, takes effect, or NULL if it is in
// force already. A list keeps its other options. The caller frees the result.
char *settings_change(GStrv settings, const char *setting);
