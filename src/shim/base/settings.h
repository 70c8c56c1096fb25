// The MALLTRACE_ variables, read once at start-up. Servers overwrite their environment later.
#pragma once

#include "shim/base/launch.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

// What MALLTRACE_WITHOUT can switch off, to get the behaviour of an older or stricter system.
#define FACILITY_TABLE(X)       \
    X(POPULATE, populate)       \
    X(FIND_OBJECT, find_object) \
    X(REDIRECT, redirect)       \
    X(MINCORE, mincore)         \
    X(SHORTCUTS, shortcuts)

enum facility {
#define X(id, name) FACILITY_##id,
    FACILITY_TABLE(X)
#undef X
        FACILITIES
};

#define KEEP_ALL UINT64_MAX
#define DEFAULT_KEEP_BYTES (UINT64_C(32) << 20)

struct settings {
    bool selected; // by MALLTRACE_ONLY
    bool full;
    bool sample_is_fixed, keep_is_set;
    bool without[FACILITIES];
    uint64_t sample_bytes;
    uint64_t keep_bytes;
    unsigned share_percent;
    uint64_t safe_filters;       // so many seccomp filters are known to allow mincore
    char shim_path[PATH_MAX];    // absolute, or empty
    char library_path[PATH_MAX]; // LD_LIBRARY_PATH
    char backend[PATH_MAX];
    char directory[PATH_MAX];           // absolute, or empty for the default
    char temporary_directory[PATH_MAX]; // the default when there is no /dev/shm
};

extern struct settings settings;

// A value that cannot be used gets one line on stderr, and the default.
void settings_read(const struct launch *launch);

// Makes the relative paths to the shim, the backend and the trace directory absolute in the
// environment, since the program may change directory before it starts another.
void settings_pin_paths(const struct launch *launch);
