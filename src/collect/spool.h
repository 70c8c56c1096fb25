// The private directory in which the processes of one `run` map their traces. It looks after each
// trace while its process lives, then packs it into the destination and frees its memory.
//
//      /dev/shm/malltrace-run-XXXXXX/      others may pass through it, but not list it
//          SECRET/                         so a child that changed its uid can write here
#pragma once

#include "trace/file.h"

struct spool_outcome {
    size_t delivered; // traces in the destination
    size_t kept;      // finished traces that could not be put there, and are in the spool
    size_t running;   // traces of processes that outlive the spool, which stay in it
    char *largest;    // the path of the trace with the most live bytes, or NULL
    GError *trouble;  // the first thing that went wrong, or NULL
};

struct spool *spool_create(const char *destination, GError **error);

// The outer directory, and the one for MALLTRACE_DIR.
const char *spool_root(const struct spool *spool);
const char *spool_directory(const struct spool *spool);

// Call it every COLLECTOR_STEP_MS.
void spool_step(struct spool *spool);

// Delivers the traces of the processes that have ended, now.
void spool_finish_ended(struct spool *spool);

// Delivers what is left, and removes the directory if that empties it. The caller frees what the
// outcome points to.
struct spool_outcome spool_close(struct spool *spool);

// Whether a `run` is still using the spool with this root.
bool spool_is_in_use(const char *root);
