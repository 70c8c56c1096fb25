// For tests of single parts of the shim: an empty trace in anonymous memory, and seeded numbers.
// Such a test compiles in sections.c, clock.c, lookup.c and system.c.
#pragma once

#include "shim/base/sections.h"
#include "shim/base/settings.h"
#include "shim/base/share.h"
#include "shim/base/system.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <sys/mman.h>
#include <unistd.h>

struct settings settings;

// This trace is on no file system.
bool share_allows(uint64_t own_bytes, uint64_t bytes)
{
    (void)own_bytes, (void)bytes;
    return true;
}

static inline int open_empty_trace(void **state)
{
    (void)state;
    page_bytes = sysconf(_SC_PAGESIZE);
    struct layout layout = sections_lay_out(4, false);
    char *mapping = mmap(NULL, layout.file_bytes, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return mapping == MAP_FAILED || sections_open(mapping, &layout) < 0 ? -1 : 0;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (*seed >> 24) % limit;
}

#define TEST_WITH_TRACE(name) cmocka_unit_test_setup(name, open_empty_trace)
