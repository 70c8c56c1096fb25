// What the tool knows of a particular program. Each row of PROGRAM_TABLE has one file here, which
// defines NAME_program and may leave out any field. Code above this folder never asks for a name.
#pragma once

#include "allocators/allocator.h"

#define PROGRAM_TABLE(X) X(mysql) X(postgres) X(python) X(redis)

// Memory that it maps itself, up to a size that the operator chose.
struct program_pool {
    const char *name; // NULL if it has none
    struct cure_row shrink;
    const char *functions[6]; // prefixes; one of them is in the stack that maps it
};

struct program {
    const char *file_prefixes[4]; // of its executable
    bool is_server;               // its operator changes its settings, and not its code

    struct program_pool pool;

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
