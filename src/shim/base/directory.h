// Looks through the directory of traces, and removes those that wire/retention.h lets go. The work
// is bounded: of a directory with many files it takes a sample. One thread at a time may call it.
#pragma once

#include "wire/retention.h"

// Both fill in the space's trace_bytes and host_bytes. The first has one descriptor open for a
// moment, and reads no file.
bool directory_measure(const char *path, struct wire_space *space);
bool directory_sweep(const char *path, struct wire_retention *rules);

// In a fork child: closes the descriptor that a vanished thread had open.
void directory_after_fork(void);

// A number below `bound`, by chance.
uint64_t directory_draw_lot(uint64_t bound);
