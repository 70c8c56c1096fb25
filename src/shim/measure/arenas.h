// What is particular to glibc's malloc: which arena a block is in, and how its mmap threshold
// drifts. Any thread may call these about a block that it holds.
#pragma once

#include "wire/format.h"

// For start-up, while there is one thread.
void arenas_find_main(void);

// For an attach. The break's heap starts at this address, or with 0 is still empty.
void arenas_reset(uintptr_t break_start);

void arenas_start_thread(void);

// For a block allocated at a checkpoint, which every large one is. Returns its arena.
unsigned arenas_note_allocation(const void *block);

// For a chunk of GLIBC_FIRST_MMAP_THRESHOLD or more. Only a real free moves the threshold.
void arenas_note_large_free(size_t chunk_word, bool by_free);

// These keep the ranges where glibc's own kernel calls cannot be seen.
void arenas_note_mapped_chunk(uintptr_t address, size_t chunk_word, bool is_mapped);
void arenas_note_break(void);

// Where a thread arena's top chunk starts, or 0.
uint64_t arenas_top(unsigned arena);

// Forgets which arena had the heaps in this range.
void arenas_note_unmap(uintptr_t start, uintptr_t end);
