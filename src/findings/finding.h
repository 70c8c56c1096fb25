// One finding, and how a rule fills it in. Text may quote the trace, so outputs escape it.
#pragma once

#include "analysis/causes.h"
#include "analysis/top_callers.h"
#include "words/sentences.h"
#include "words/units.h"

enum measure_unit { UNIT_BYTES, UNIT_NS, UNIT_COUNT, UNIT_RATIO };

// A figure behind the finding, for scripts.
struct measure {
    const char *name; // carries its unit, as in "readvised_bytes"
    enum measure_unit unit;
    struct figure figure;
};

enum finding_severity { FINDING_NOTE, FINDING_WARNING, FINDING_CRITICAL };

// "note", "warning" or "critical".
const char *finding_severity_name(enum finding_severity severity);

struct finding {
    const char *id;
    enum finding_severity severity;
    bool is_over;           // the process runs, and this is no longer so
    char *summary;          // one sentence
    GPtrArray *evidence;    // of char *: sentences. One that starts with a blank is a row of a list
    GArray *measures;       // of struct measure
    GArray *cures;          // of struct cure, best first
    struct holding holding; // who is behind it; all zeros unless a rule says

    const struct ledger *ledger;  // the moment that it is about; NULL for a finding on CPU time
    enum cause cause;             // behind its stake, or CAUSES
    struct figure bytes_at_stake; // what its cause costs
    struct figure ns_at_stake;    // likewise, of CPU time; not observed unless a rule sets it
    double share;                 // of RSS or of CPU time: findings rank by it
};

static inline bool finding_is_about_time(const struct finding *finding)
{
    return figure_is_observed(finding->ns_at_stake);
}

// A rule fires when it costs this share of RSS and this many bytes, or this share of CPU time.
#define FINDING_MIN_SHARE 0.10
#define FINDING_MIN_BYTES (16.0 * 1024 * 1024)

bool finding_is_worth_memory(double bytes, double rss_bytes);

// Each records the stake and its share, and tells whether that is enough to fire.
bool finding_costs_memory(struct finding *finding, struct figure bytes, double rss_bytes);
bool finding_costs_time(struct finding *finding, double ns, double cpu_ns);

void finding_summary(struct finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void finding_evidence(struct finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void finding_measure(struct finding *finding, const char *name, enum measure_unit unit,
                     struct figure figure);
void finding_cure(struct finding *finding, enum cure_kind kind, const char *setting,
                  struct figure bytes, const char *note_format, ...) G_GNUC_PRINTF(5, 6);

// If a cause costs enough to fire at its worst moment, fills in `causes` and the stake, and returns
// true.
bool finding_has_cause(struct finding *finding, const struct analysis *analysis, enum cause cause,
                       struct causes *causes);

// Adds a sentence and a row for each caller to the evidence, if there is any.
void finding_list_callers(struct finding *finding, const struct top_callers *callers,
                          const char *introduction);

void finding_init(struct finding *finding, const char *id);
void finding_clear(struct finding *finding);
