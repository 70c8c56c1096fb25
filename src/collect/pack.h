// Makes one small file of a trace, with its symbols, that reads on any machine.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct trace_look;
struct wire_header;

struct pack_options {
    const char *output; // NULL: NAME.PID.packed.mtrace, here
    bool without_events;
};

typedef struct pack_outcome {
    char *path;
    uint64_t bytes;
    GPtrArray *remarks; // a sentence for each binary whose symbols could not be had
} PackOutcome;

// Never replaces a trace that a process wrote.
struct pack_outcome *pack_trace(const char *path, struct pack_options options, GError **error);

// The same for a look at a process that is not traced.
struct pack_outcome *pack_look(const struct wire_header *header, const struct trace_look *look,
                               struct pack_options options, GError **error);
void pack_outcome_free(struct pack_outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PackOutcome, pack_outcome_free)
