// Reads a number of bytes as people type it, for the shim's variables and the tool's flags alike.
// A pure function that allocates nothing.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Takes "4096", "512K", "1m", "1.5MiB" or "1 MB". Every unit is a power of 1024.
bool wire_parse_bytes(const char *text, uint64_t *bytes);

// Takes "50" or "50%", from 1 to 100.
bool wire_parse_percent(const char *text, unsigned *percent);

// Takes digits alone.
bool wire_parse_count(const char *text, uint64_t *count);
