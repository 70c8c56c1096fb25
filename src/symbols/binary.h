// The files behind one of a trace's modules: the binary, if it is still the one that ran, and its
// debug file. A debug file is found by build id even when the binary has changed or gone.
#pragma once

#include "symbols/debug_info.h"
#include "symbols/symbols.h"
#include "wire/samples.h"

struct binary;

// `pid` is the traced process if it still runs, else 0: its view of the file system is tried too.
// Returns NULL when `state` is MODULE_CHANGED or MODULE_MISSING.
struct binary *binary_open(const struct wire_module *module, pid_t pid, enum module_state *state);
void binary_close(struct binary *binary);
enum module_state binary_state(const struct binary *binary);

// Whether its constants have this text. `text` must outlive the binary.
bool binary_has_text(struct binary *binary, const char *text);

// Fills at least one place, innermost first, and returns how many.
size_t binary_find(struct binary *binary, uint64_t address,
                   struct source_place places[MAX_INLINE_DEPTH]);
