// Who holds the heap when the trace ends, by the live samples: which threads allocated it, and for
// which of a known program's subsystems.
#pragma once

#include "analysis/window.h"
#include "programs/program.h"

struct thread_holding {
    uint32_t tid;
    const char *name; // NULL once another thread has its slot
    struct figure bytes;
};

struct holding {
    const struct subsystem *subsystem; // NULL: none is known, and `function` is one caller
    const char *function;              // the frame that tells
    struct figure bytes;
    struct thread_holding thread; // the one that allocated most of it; its tid is 0 if none did
};

struct holders {
    GArray *threads;    // struct thread_holding, the largest first
    GArray *subsystems; // struct holding, likewise
};

// Both are empty unless the window reaches the end.
struct holders holders_read(const struct model *model, const struct window *window);
void holders_clear(struct holders *holders);

// For each site, what it has alive of the blocks allocated since that time. The caller frees it.
double *holders_bytes_by_site(const struct model *model, uint64_t since_ns);

// Of the blocks allocated since that time, those of a site's subsystem, or else of its caller.
struct holding holding_like(const struct model *model, size_t site, uint64_t since_ns);

// "~766 MiB in prepared statements (Prepared_statement::prepare), nearly all from thread 5412"
char *holding_in_words(const struct holding *holding);
