// The backend: the next definition of each symbol that the shim exports, and what is known of the
// allocator behind them. Filled in at start-up; any thread may read it afterwards.
#pragma once

#include "shim/backends/traits.h"
#include "shim/base/exports.h"
#include "shim/base/lookup.h"
#include "shim/base/unlinked.h"
#include "wire/format.h"

struct backend {
    void *next[ENTRIES];     // NULL where nothing else defines the symbol
    bool owns[ENTRIES];      // the allocator's own library defines it
    void *anothers[ENTRIES]; // `next`, where a call is only passed on
    bool in_libc[ENTRIES];
    size_t (*usable_size)(const void *block, const void *block_again); // or NULL
    enum shortcut shortcut; // the traits', where it holds
    struct backend_traits traits;
    const struct link_map *object;
    struct extent code, libc_code, loader_code, shim_code;
    struct extent allocator_code; // `code`, or the allocator's part of it
    struct wire_backend description;
};

extern struct backend backend __attribute__((visibility("hidden")));
extern const char *const entry_names[ENTRIES];

// The next definition of an entry point, with the type of the function named.
#define NEXT(id, function) ((__typeof__(function) *)backend.next[ENTRY_##id])

// Before glibc 2.34, libdl may arrive after start-up, with a module of the name service.
#define NEXT_OF_LIBDL(id, function) (NEXT(id, function) ? NEXT(id, function) : UNLINKED(function))

static inline size_t backend_usable_bytes(const void *block)
{
    return backend.usable_size(block, block);
}

// Fills in `next`, calling no function of any library, since that might call the shim back.
// A shim that is late stands before every other definition, as the tool will wire it.
void backend_bind(bool is_late);

// Does not start the allocator, which could not read its settings before libc has started.
void backend_describe(void);

enum wire_allocator backend_identify(const struct link_map *object);

// Whether the process runs with a sanitizer, ahead of the shim or behind it.
bool backend_is_sanitizer(void);

// For a process that is not to be traced, in place of backend_describe.
void backend_step_aside(void);
