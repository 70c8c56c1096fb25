// The process is at the limit of its cgroup or of the machine, is on its way there, or died there.
#include "findings/memory_limit.h"

#include "findings/rules.h"

// A rise is carried forward only once it has taken this much of the limit, and only so far.
#define UNDER_WAY_SHARE 0.25
#define STARTING_SHARE 0.5 // of a process that may only be loading its data
#define WARNING_NS (6 * 3600e9)
#define CRITICAL_NS 600e9

static void describe(struct finding *finding, const struct model_limits *limits,
                     const struct headroom *headroom)
{
    const struct model_limit *last = headroom->last;
    finding->bytes_at_stake = NOT_OBSERVED;
    if (!last)
        return;
    finding->share = headroom->taken_bytes / fmax((double)last->limit_bytes, 1);
    finding_evidence(
        finding, "The limit is %s%s. Anonymous memory is %s of it, and the page cache %s.",
        limits->cgroup ? "that of " : "the machine's memory", limits->cgroup ? limits->cgroup : "",
        BYTES(last->anon_bytes), BYTES(last->cache_bytes));
    if (last->swap_bytes || last->swap_room_bytes)
        finding_evidence(finding, "%s is in swap, which has room for %s more.",
                         BYTES(last->swap_bytes), BYTES(last->swap_room_bytes));
    if (last->oom_kills && limits->cgroup)
        finding_evidence(finding, "The kernel had already killed %s process%s there.",
                         COUNT(last->oom_kills), last->oom_kills == 1 ? "" : "es");
    finding_measure(finding, "room_bytes", UNIT_BYTES, figure_exact(headroom->room_bytes));
    finding_cure(finding, CURE_ACTION,
                 limits->cgroup ? "use less, or raise the limit" : "use less, or add memory",
                 NOT_OBSERVED, "%s",
                 limits->cgroup ? "For a unit that is MemoryMax=, which `systemctl set-property` "
                                  "changes with no restart."
                                : "Other processes take their part of the machine's too.");
}

bool memory_limit_is_near(struct finding *finding, const struct model_limits *limits,
                          const struct headroom *headroom, double own_bytes, bool grows)
{
    if (!headroom->last || !(own_bytes >= FINDING_MIN_SHARE * headroom->taken_bytes))
        return false;
    double limit = (double)headroom->last->limit_bytes;
    double left_ns = grows && headroom->bytes_per_ns > 0
                         ? headroom->room_bytes / headroom->bytes_per_ns
                         : INFINITY;
    if (!headroom->is_tight &&
        !(left_ns < WARNING_NS && headroom->taken_bytes >= UNDER_WAY_SHARE * limit))
        return false;
    g_autofree char *when =
        left_ns < WARNING_NS
            ? g_strdup_printf(", which at %s a minute last about %s",
                              BYTES(headroom->bytes_per_ns * 60e9), DURATION(left_ns))
            : g_strdup("");
    finding_summary(finding, "%s of the memory limit of %s is taken. That leaves %s%s.",
                    BYTES(headroom->taken_bytes), BYTES(limit), BYTES(headroom->room_bytes), when);
    describe(finding, limits, headroom);
    finding_measure(finding, "time_left_ns", UNIT_NS,
                    left_ns < WARNING_NS ? (struct figure){left_ns, left_ns / 2} : NOT_OBSERVED);
    if (left_ns < CRITICAL_NS)
        finding->severity = FINDING_CRITICAL;
    return true;
}

static bool died_there(struct finding *finding, const struct analysis *analysis, double own_bytes)
{
    const struct headroom *headroom = &analysis->headroom;
    if (!headroom->is_oom_kill &&
        !(headroom->is_tight && own_bytes >= FINDING_MIN_SHARE * headroom->taken_bytes))
        return false;
    finding->severity = headroom->is_oom_kill ? FINDING_CRITICAL : FINDING_WARNING;
    finding_summary(finding, "%s",
                    headroom->is_oom_kill ? "The OOM killer ended it."
                                          : "It died at its memory limit.");
    if (headroom->is_oom_kill)
        finding_evidence(
            finding, "%s",
            analysis->model->limits.is_logged_oom_kill
                ? "The kernel's log names it."
                : "It was last seen near the limit, and its cgroup has counted a kill since.");
    describe(finding, &analysis->model->limits, headroom);
    return true;
}

bool rule_memory_limit(const struct analysis *analysis, struct finding *finding)
{
    const struct model_tick *end = analysis->timeline.end;
    double own_bytes = end ? (double)(end->rss_anon_bytes + end->rss_shared_bytes) : 0;
    finding->ledger = analysis->end;
    if (analysis_is_post_mortem(analysis))
        return died_there(finding, analysis, own_bytes);
    const struct headroom *headroom = &analysis->headroom;
    bool is_far_along = headroom->last && headroom->taken_bytes >=
                                              STARTING_SHARE * (double)headroom->last->limit_bytes;
    bool grows = false;
    for (enum growth_kind kind = 0; kind < GROWTH_KINDS; kind++) {
        const struct growth *growth = &analysis->growth[kind];
        grows |= growth->state == GROWTH_GROWING || growth->doubt == GROWTH_SLIGHT ||
                 (growth->doubt == GROWTH_STARTING && is_far_along);
    }
    return analysis_is_of_the_present(analysis) &&
           memory_limit_is_near(finding, &analysis->model->limits, headroom, own_bytes, grows);
}
