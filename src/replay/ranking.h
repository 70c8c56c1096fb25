// The answer to "which allocator?": one result per backend, predicted by a replay or measured by a
// comparison. Outputs print it as it is. Every string may hold any byte.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// X(id, name in JSON, heading, unit)
#define RANKING_FIGURE_TABLE(X)                             \
    X(PEAK_RSS, peak_rss_bytes, "peak RSS", BYTES)          \
    X(FINAL_RSS, final_rss_bytes, "final RSS", BYTES)       \
    X(END_RSS, end_rss_bytes, "end RSS", BYTES)             \
    X(PEAK_LIVE, peak_live_bytes, "peak live", BYTES)       \
    X(RSS_OVER_LIVE, rss_over_live, "RSS/live", RATIO)      \
    X(MADVISE_CALLS, madvise_calls, "madvise", COUNT)       \
    X(MADVISE_BYTES, madvise_bytes, "advised", BYTES)       \
    X(READVISED_BYTES, readvised_bytes, "readvised", BYTES) \
    X(VSZ, vsz_bytes, "VSZ", BYTES)                         \
    X(WALL, wall_ns, "wall", NS)                            \
    X(USER, user_ns, "user", NS)                            \
    X(SYSTEM, system_ns, "system", NS)

enum ranking_figure_id {
#define X(id, name, heading, unit) RANKING_##id,
    RANKING_FIGURE_TABLE(X)
#undef X
        RANKING_FIGURES
};

enum ranking_unit { RANKING_IN_BYTES, RANKING_IN_RATIO, RANKING_IN_COUNT, RANKING_IN_NS };

struct ranking_column {
    const char *name, *heading;
    enum ranking_unit unit;
};

extern const struct ranking_column ranking_columns[RANKING_FIGURES];

// Over the runs of one backend. A replay has one run, and never knows VSZ or times. Only it knows
// the end RSS, which is that before any teardown.
struct ranking_figure {
    bool known;
    double median, min, max;
    double spread; // (max - min) / median
};

// The RSS of one run over time, in at most RANKING_MAX_POINTS points that keep the peaks.
enum { RANKING_MAX_POINTS = 240 };

struct ranking_point {
    uint64_t time_ns, rss_bytes;
};

struct ranking_result {
    char *backend;    // as it was asked for, settings included
    char *variables;  // that put a program on it, as for a shell; empty if none are needed
    char *failure;    // why there are no figures, or NULL
    char *remark;     // what stands out, such as a madvise storm, or NULL
    bool is_baseline; // a replay's recorded backend; a comparison's first
    bool storms;      // it advises the same pages away over and over
    unsigned rank;    // 1 has the lowest peak RSS; 0 with a failure
    unsigned runs;
    struct ranking_figure figures[RANKING_FIGURES];
    double peak_change; // against the baseline: -0.5 is half its peak RSS; NAN if either failed,
                        // or the prediction is not trusted
    struct ranking_point points[RANKING_MAX_POINTS];
    size_t point_count;
};

enum ranking_kind { RANKING_PREDICTED, RANKING_MEASURED };

struct ranking {
    enum ranking_kind kind;
    char *subject; // the trace's path, or the command
    char *process; // the name of the program that the figures describe, or NULL
    char *verdict; // the answer, in a sentence

    struct ranking_result *results; // in the order asked for
    size_t count;
    size_t asked_count; // a replay adds its recorded backend after these, unless it is among them
    size_t *order;      // `count` indices into results: by rank, then the failures

    const struct ranking_result *choice; // the one that the verdict recommends, or NULL

    // Of a replay only.
    struct {
        uint64_t events, threads, duration_ns;
        uint64_t peak_rss_bytes; // 0: not observed
        uint64_t rest_bytes;     // outside the heap at that peak; part of every prediction
        double error;            // the baseline's peak over the recorded one, minus 1; or NAN
        uint64_t end_rss_bytes;  // before any teardown; 0: not observed
        double end_error;
        bool is_sampled; // the events are copies of a default trace's samples
    } recorded;
    uint64_t needed_bytes; // of memory, as expected beforehand
    char *distrust;        // why no saving is given, or NULL

    GPtrArray *notes; // sentences: how to read the figures, and what they cannot show
};

const struct ranking_result *ranking_baseline(const struct ranking *ranking);

void ranking_free(struct ranking *ranking);
