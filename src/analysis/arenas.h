// glibc's arenas: what each holds, and for which threads.
#pragma once

#include "analysis/ledger.h"

struct arena {
    unsigned index; // 0 is the main arena
    struct figure threads;
    // These three are at the ledger's moment.
    struct figure resident_bytes, live_bytes, free_bytes;
    struct figure peak_live_bytes; // over the whole run
    char *thread_names; // of the threads that used it last, as "worker x3, main"; or NULL
};

// What is resident and not free. Its live bytes may be more, since they need not be touched.
struct figure arena_used_bytes(const struct arena *arena);

struct arenas {
    struct arena *items; // by index; none unless the backend is glibc
    size_t count;
};

// `ledger` may be NULL.
void arenas_read(const struct model *model, const struct ledger *ledger, struct arenas *arenas);
void arenas_clear(struct arenas *arenas);
