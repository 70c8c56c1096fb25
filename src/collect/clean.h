// Removes the traces that nobody needs any more, and the spools that this empties.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct clean_options {
    bool all;     // also what is otherwise kept as evidence
    bool dry_run; // remove nothing, and tell what would have gone
};

struct clean_outcome {
    GPtrArray *removed; // paths
    uint64_t removed_bytes;
    size_t running, killed, packed; // the traces that were kept, by reason
    GPtrArray *failures;            // of GError
};

struct clean_outcome clean_directories(char **directories, struct clean_options options);
void clean_outcome_clear(struct clean_outcome *outcome);
