// Where and when, for the head of a report that will be read elsewhere and later.
#pragma once

#include <glib.h>
#include <stdint.h>

// " on db1", or nothing if the host is empty or NULL.
void occasion_append_host(GString *line, const char *host);

// ", 2026-03-01 14:05 CET", in the reader's time zone.
void occasion_append_date(GString *line, uint64_t unix_ns);
