// The allocators that malltrace knows by name, and where their libraries are. The shim and the tool
// share this, so both accept the same names and give the same advice. Allocates nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// An allocator is one row here, src/allocators/NAME.c and src/shim/backends/NAME.c. Its number is
// stored in traces, so it never changes, and a new row takes the next one that was never used.
//
// X(id, name, number, a symbol that only it defines, Debian's package, its libraries, best first)
#define WIRE_ALLOCATOR_TABLE(X)                                                                 \
    X(GLIBC, glibc, 0, "gnu_get_libc_version", "libc6", NULL)                                   \
    X(JEMALLOC, jemalloc, 1, "mallctl", "libjemalloc2", "libjemalloc.so.2", "libjemalloc.so.1") \
    X(TCMALLOC, tcmalloc, 2, "tc_version", "libtcmalloc-minimal4", "libtcmalloc_minimal.so.4",  \
      "libtcmalloc.so.4")                                                                       \
    X(MIMALLOC, mimalloc, 3, "mi_version", "libmimalloc2.0", "libmimalloc.so.2", "libmimalloc.so.3")

enum wire_allocator {
    WIRE_OTHER_ALLOCATOR = 4, // known by its path alone
#define X(id, name, number, ...) WIRE_##id = (number),
    WIRE_ALLOCATOR_TABLE(X)
#undef X
};

struct wire_allocator_info {
    enum wire_allocator id;
    const char *name, *signature, *package;
    const char *libraries[3]; // ends in NULL
};

// The rows, and after them one without a name.
extern const struct wire_allocator_info wire_allocators[];

// NULL for WIRE_OTHER_ALLOCATOR, and for a number from a later release.
const struct wire_allocator_info *wire_allocator_info(unsigned number);

// A known allocator's name, else the file name in `path`, else "unknown".
const char *wire_allocator_name(unsigned number, const char *path);

// Ignores case and surrounding blanks. WIRE_OTHER_ALLOCATOR if it is no known name.
enum wire_allocator wire_allocator_by_name(const char *name);

// Turns a backend as a user gives it, a name or a library, into the absolute path to preload, which
// is empty for glibc. `library_path` is LD_LIBRARY_PATH or NULL. On failure, `result` receives a
// sentence that names the cause.
bool wire_locate_backend(const char *backend, const char *library_path, char *result, size_t room);

// Whether a trace keeps this NAME=value: only an allocator's or the shim's, since the others may
// hold anything.
bool wire_is_recorded_variable(const char *variable);
