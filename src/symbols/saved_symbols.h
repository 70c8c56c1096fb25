// The names that a packed trace keeps, as bytes. Little-endian:
//
//      struct saved_header
//      struct saved_symbol[symbol_count]    by frame; a frame's symbols are innermost first
//      uint8_t[module_count]                enum module_state
//      strings, each ending in a NUL        numbered from 1; number 0 is "none"
//
// The labels at a module's SAVED_TEXTS_ADDRESS are texts that were found among its constants.
#pragma once

#include "symbols/symbols.h"
#include "trace/trace.h"

#define SAVED_TEXTS_ADDRESS (UINT64_MAX >> 16)

struct saved_symbols {
    GArray *symbols;       // struct symbol, by frame
    GArray *module_states; // uint8_t
};

GBytes *saved_symbols_encode(struct saved_symbols saved);

// Fills the two empty arrays, or returns false if the bytes are damaged. The strings go into
// `strings`. Symbols come back without their `module`.
bool saved_symbols_decode(GBytes *bytes, GStringChunk *strings, struct saved_symbols saved);
