// Allocators that the program calls past malloc: one that is built into it or into a library, and
// glibc's own where a plugin reaches that directly. Only their mappings are seen, so they are told
// by the stacks of those.
#pragma once

#include "analysis/ledger.h"
#include "programs/program.h"

struct built_in {
    const struct allocator_marks *marks; // NULL: none
    const char *module;                  // the path of the file that has it; for glibc's, its user
    const struct program *program;       // the one that it belongs to; never NULL
    bool is_libc;
    // False if the module only has the allocator's text, and no name for the code that mapped.
    bool is_certain;
};

// One for each of the model's sites. Only those that mapped notable memory are looked at. The
// caller frees the result.
struct built_in *built_in_by_site(const struct model *model, const struct ledger *ledgers,
                                  size_t count);

struct built_in_use {
    struct figure bytes;     // resident, of all such allocators
    struct built_in largest; // the one at the site with most
    size_t site;
};

struct built_in_use built_in_at(const struct built_in *by_site, const struct ledger *ledger);
