// Names for a trace's frames: function, file, line and module. A module's files are opened when one
// of its frames is first asked for, and only if they are still the ones that ran. Nothing here
// fails: what cannot be named is shown as module+offset, and the module says why.
//
// Strings may hold any byte, so outputs escape them. All results live as long as the `symbols`.
// One thread at a time.
#pragma once

#include "wire/frame.h"

#include <glib.h>
#include <stdbool.h>

struct trace;

// X(id, what the reader should be told)
#define MODULE_STATE_TABLE(X)                                                  \
    X(DEBUG_INFO, "has debug information")                                     \
    X(SYMBOL_TABLE, "has no debug information, so no files or lines")          \
    X(STRIPPED, "is stripped, so only its exported functions have names")      \
    X(CHANGED, "has changed since it was traced, so its frames are not named") \
    X(MISSING, "cannot be read on this machine, so its frames are not named")

enum module_state {
#define X(id, text) MODULE_##id,
    MODULE_STATE_TABLE(X)
#undef X
        MODULE_STATES
};

const char *module_state_text(enum module_state state);

struct symbol {
    const char *function; // demangled, in full; NULL if unknown
    const char *label;    // for people: "rocksdb::Arena::Allocate", else "mariadbd+0x8f31a2"
    const char *file;     // NULL if unknown
    unsigned line;        // 0 if unknown
    bool inlined;         // into the symbol that follows it
    const char *module;   // its path; NULL for code outside every module
    wire_frame frame;
};

// Innermost first. Equal labels, functions and files are equal pointers.
struct symbol_list {
    const struct symbol *items;
    size_t count;
};

struct symbols;

// Copies what it needs, so it may outlive the trace. A packed trace brings its own names.
struct symbols *symbols_new(const struct trace *trace);
void symbols_free(struct symbols *symbols);

// Moves on to a later copy of the same trace, or to another trace, keeping what still holds.
// Earlier results are void.
void symbols_follow(struct symbols *symbols, const struct trace *trace);

// One symbol, after those that were inlined into it at this address. Never empty.
struct symbol_list symbols_of_frame(struct symbols *symbols, wire_frame frame);

// A site's stack, from the function that called the allocator outwards: the allocator's own entry
// points, such as operator new, are left out. Empty for a site that has no stack.
struct symbol_list symbols_of_site(struct symbols *symbols, size_t site);

// Whether the site stands for the blocks from before an attach, and so has no stack.
bool symbols_site_is_older(const struct symbols *symbols, size_t site);

// `module` indexes the trace's modules.
enum module_state symbols_module_state(struct symbols *symbols, size_t module);

// Whether the module's constants have this text, which must be static. A packed trace knows that
// only of the texts that were saved.
bool symbols_module_has_text(struct symbols *symbols, size_t module, const char *text);

// Names every frame of the trace, as the bytes that a packed trace keeps. It also keeps which of
// `texts`, which may be NULL, each stripped module has.
GBytes *symbols_save(struct symbols *symbols, const GPtrArray *texts);
