// How the dynamic loader reads LD_PRELOAD and finds what it names.
#pragma once

#include <glib.h>
#include <stdbool.h>

// The libraries that LD_PRELOAD names in this environment.
GStrv loader_preloads(char **environment);

// Those that /etc/ld.so.preload names, under this root.
GStrv loader_system_preloads(const char *root);

// Whether a library's name or path is that of malltrace's shim.
bool loader_is_shim(const char *library);

// The path that the loader would take for one of those names, or NULL. `root` is put before each
// path that is tried.
char *loader_find(const char *library, char **environment, const char *root);

// The first library in the loader's cache whose name starts with this, or NULL.
char *loader_cached(const char *prefix);
