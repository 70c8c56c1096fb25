// What the tool knows of a particular program. Each row of PROGRAM_TABLE has a NAME_program
// here, which may leave out any field. Code above this folder never asks for a name.
#pragma once

#include "allocators/allocator.h"

#define PROGRAM_TABLE(X) X(mysql) X(mariadb) X(postgres) X(python) X(redis)

// Memory that it maps itself, up to a size that the operator chose.
struct program_pool {
    const char *name; // NULL if it has none
    struct cure_row shrink;
    const char *functions[6]; // prefixes; one of them is in the stack that maps it
};

enum subsystem_kind {
    SUBSYSTEM_FIXED,        // as large as a setting says, or filled to that as a matter of course
    SUBSYSTEM_OF_THE_LOAD,  // it grows with what is asked of the server
    SUBSYSTEM_OF_A_SESSION, // one connection keeps it until its client lets go
};

// What an operator calls the memory that some stacks allocate. A distribution strips its binaries,
// so the functions are ones that they still export.
struct subsystem {
    const char *name; // NULL ends a table, in which the first that fits a stack counts
    enum subsystem_kind kind;
    const char *setting, *note; // what to do, and what that costs
    const char *functions[10];  // prefixes; one of them is in the stack
    const char *innermost;      // if not NULL, the prefix of the function that called the allocator
};

struct program {
    const char *file_prefixes[4]; // of its executable
    bool is_server;               // its operator changes its settings, and not its code

    struct program_pool pool;
    const char *const *wrappers; // prefixes of the functions that only hand a request on
    const struct subsystem *subsystems;

    // A statement, up to the id of the thread that serves a connection, or of its own process.
    const char *find_connection;
    bool forks_connections;

    // An allocator that is part of it, also where it is a library of another program.
    struct allocator_marks own_allocator;
    // What an operator can do about that one, or about a known one that it has built in.
    const struct cure_row *built_in_cures;
};

#define X(name) extern const struct program name##_program;
PROGRAM_TABLE(X)
#undef X

extern const struct program *const known_programs[]; // ends in NULL

// For a path or a file name. What it does not know has every field 0.
const struct program *program_by_file(const char *executable);

// Whether a name starts with one of these, which end in NULL. `prefixes` may be NULL.
bool program_names(const char *const *prefixes, const char *name);
