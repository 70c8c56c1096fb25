// Asks the kernel about this process's pages, without touching them. Any thread may call these,
// also in a signal handler.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void own_pages_start(void);

// Whether own_pages_residency has any way to answer. Records the limit if not.
bool own_pages_are_visible(void);

// Sets bit 0 of one byte for each page that is resident. False if a page is not mapped.
bool own_pages_residency(uint64_t start, size_t pages, unsigned char *resident);

// The same for a private mapping of a file, of the pages that were written. False if the page map
// cannot be read, as after a change of user.
bool own_pages_written(uint64_t start, size_t pages, unsigned char *resident);

// Copies memory that may be gone.
bool own_pages_can_be_read(void);
bool own_pages_read(uint64_t address, void *copy, size_t bytes);

// Whether the 4 KiB at a resident address are all zeros. One thread at a time.
bool own_pages_is_blank(uint64_t address);

// The resident part of any range.
uint64_t own_pages_resident_bytes(uint64_t start, uint64_t end);

// The resident part of the shim's static tables. It takes some microseconds.
uint64_t own_pages_shim_bytes(void);
