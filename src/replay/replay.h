// `malltrace replay`: predicts what a trace's process would have taken on other backends.
#pragma once

#include "replay/ranking.h"
#include "trace/full/events.h"

struct replay_options {
    const GPtrArray *backends; // of struct backend_spec
    bool real_time;
    const struct progress *progress; // or NULL
    // Told before the work how much memory it should take, and the most that it will.
    void (*announce)(uint64_t needed_bytes, uint64_t limit_bytes);
};

// NULL with an error if the trace has nothing to replay, or the memory is not there. A backend that
// fails is a row of the result.
struct ranking *replay_trace(const struct trace *trace, const struct replay_options *options,
                             GError **error);
