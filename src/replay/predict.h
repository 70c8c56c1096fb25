// Predicts one backend's RSS: runs the worker through a trace's script, and adds the recorded rest
// to its readings.
#pragma once

#include "replay/room.h"
#include "replay/trial.h"

struct predictor {
    const struct trace *trace;
    const struct plan *plan;
    const struct rest *rest;
    const struct room *room;
    uint64_t end_ns; // of the run, before any teardown
    bool real_time;  // wait through the recorded pauses even where that is not needed

    struct trial *trial;
    char *worker;
    uint64_t worker_bytes;           // the anonymous memory of a worker that has done nothing
    enum wire_huge_pages huge_pages; // that a worker runs with
};

// Fills in the second group of fields.
bool predictor_open(struct predictor *predictor, GError **error);
void predictor_close(struct predictor *predictor);

// A backend that fails is a result. False only if there is no point in trying another.
bool predict(const struct predictor *predictor, const struct backend_spec *backend,
             const struct progress *progress, struct ranking_result *result, GError **error);
