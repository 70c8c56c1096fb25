// The allocators' environment variables, as the traced process had them.
#pragma once

#include "model/model.h"

// A variable's value, or NULL.
const char *settings_value(const struct model *model, const char *name);

// MALLOC_CONF and GLIBC_TUNABLES are lists of options.
struct option_syntax {
    const char *separator; // between options
    char assignment;       // between an option's name and its value
};

// NULL for a variable that holds a single value.
const struct option_syntax *settings_syntax(const char *name);

// The value of one option in such a list, or NULL. The caller frees it.
char *settings_option(const struct model *model, const char *name, const char *option);

// One of glibc's parameters by its short name, such as "arena_max", whether it was given as
// MALLOC_ARENA_MAX or as the tunable glibc.malloc.arena_max. NAN if it was not set.
double settings_glibc(const struct model *model, const char *parameter);

// What to put in the environment so that `setting`, a NAME=value, takes effect, or NULL if it is in
// force already. A list keeps its other options. The caller frees the result.
char *settings_change(const struct model *model, const char *setting);
