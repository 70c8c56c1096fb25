// The ways to fill a model. One that is running is measured from outside as it is opened.
#pragma once

#include "collect/pack.h"
#include "model/model.h"

struct progress;
struct trace;

struct model_request {
    // A full trace's events are read only if there is one, since that takes time. Its callback may
    // be NULL.
    const struct progress *progress;
    bool names_types; // of an untraced process's blocks, which means reading their contents
};

// `operand` is a file, a pid, or NULL for the newest trace. A live process that has no trace is
// looked at from outside.
struct model *model_open(const char *operand, struct model_request request, GError **error);

// For one trace after another of the same programs: takes over `*symbols`, unless that is NULL or
// this fails. It does not read a full trace's events.
struct model *model_open_next(const char *operand, struct symbols **symbols, GError **error);

// The first half of that, for `replay`, which also needs the events. The error is
// TRACE_ERROR_UNTRACED for a live process that has no trace.
struct trace *model_open_trace(const char *operand, GError **error);

// The same trace as it is now, whatever has become of its name, or after an exec the trace that
// follows it, or another look at an untraced process. On success the earlier model has given up its
// symbols, and is only fit to be freed.
struct model *model_open_again(struct model *earlier, GError **error);

// The model keeps nothing of the trace. It takes over `symbols`, those of an earlier copy of the
// trace, unless that is NULL.
struct model *model_of_trace(const struct trace *trace, struct symbols *symbols,
                             const struct progress *progress);

// From outside. The process is neither stopped nor written to.
struct model *model_of_process(pid_t pid, struct model_request request, GError **error);

// Packs its trace, or the look that it was made from.
struct pack_outcome *model_pack(const struct model *model, struct pack_options options,
                                GError **error);
