#include "trace/invariants.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#define IS_TERMINATED(text) (memchr(text, '\0', sizeof(text)) != NULL)

// Whether a condition is true of every record of a table, which it sees as `it`.
#define ALL(table, condition)                                         \
    ({                                                                \
        bool holds_ = true;                                           \
        for (size_t i = 0; i < (table).count; i++) {                  \
            const __typeof__(*(table).items) *it = &(table).items[i]; \
            holds_ &= (condition);                                    \
        }                                                             \
        holds_;                                                       \
    })

#define IS_SORTED(table, key) ALL(table, i == 0 || it[-1].key <= it->key)

static G_GNUC_UNUSED bool is_sound(const struct wire_estimate *estimate)
{
    return isfinite(estimate->sum) && estimate->sum >= 0 && isfinite(estimate->variance) &&
           estimate->variance >= 0;
}

static G_GNUC_UNUSED bool is_arena(const struct trace *trace, unsigned arena)
{
    return arena == WIRE_NO_ARENA || arena < trace->arenas.count;
}

static G_GNUC_UNUSED bool names_sites(const struct trace *trace,
                                      const struct wire_site_share *shares, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (shares[i].site >= trace->sites.count)
            return false;
    return true;
}

static G_GNUC_UNUSED bool has_sound_mappings(const struct trace *trace,
                                             const struct wire_survey *survey)
{
    for (size_t i = 0; i < WIRE_SURVEY_MAPPINGS; i++)
        if (survey->mappings[i].site >= trace->sites.count ||
            survey->mappings[i].kind >= WIRE_MAPPING_KINDS)
            return false;
    return true;
}

static G_GNUC_UNUSED bool has_sound_events(const struct trace *trace,
                                           const struct trace_thread *thread)
{
    return IS_SORTED(thread->events, time_ns) &&
           ALL(thread->events,
               it->call < WIRE_KERNEL_CALLS && it->origin < WIRE_ORIGINS &&
                   it->inside < WIRE_INSIDES &&
                   ((it->type != WIRE_EVENT_ALLOCATION && it->type != WIRE_EVENT_FREE) ||
                    (it->block.site < trace->sites.count && isfinite(it->block.weight))));
}

static G_GNUC_UNUSED bool is_sound_life(const struct wire_life *life)
{
    return life->born_ns <= life->ended_ns && isfinite(life->weight) && life->weight >= 1 &&
           life->slot < WIRE_MAX_SLOTS && life->ending_slot < WIRE_MAX_SLOTS &&
           life->alignment_log2 < 64 && life->born_by <= WIRE_STREAM_THREAD_START &&
           life->ended_by <= WIRE_STREAM_THREAD_EXIT;
}

// NOLINTBEGIN(bugprone-assert-side-effect): ALL changes only its own variables
void trace_assert_invariants(G_GNUC_UNUSED const struct trace *trace)
{
    assert(IS_TERMINATED(trace->header.process.name));
    assert(IS_TERMINATED(trace->header.process.executable));
    assert(IS_TERMINATED(trace->header.process.arguments));
    assert(IS_TERMINATED(trace->header.process.settings));
    assert(IS_TERMINATED(trace->header.backend.version));
    assert(IS_TERMINATED(trace->header.backend.path));
    assert(trace->header.drift.site < trace->sites.count);

    assert(IS_SORTED(trace->ticks, time_ns) && IS_SORTED(trace->surveys, tick.time_ns));
    assert(IS_SORTED(trace->marks, time_ns) && IS_SORTED(trace->releases, time_ns));
    assert(ALL(trace->ticks, it->time_ns <= trace->duration_ns));
    assert(ALL(trace->surveys, it->arena_count <= trace->arenas.count));
    assert(ALL(trace->surveys, names_sites(trace, it->live_sites, WIRE_SURVEY_SITES)));
    assert(ALL(trace->surveys, names_sites(trace, it->pinning_sites, WIRE_SURVEY_PINNING_SITES)));
    assert(ALL(trace->surveys, has_sound_mappings(trace, it)));
    assert(ALL(trace->marks, IS_TERMINATED(it->label)));

    assert(ALL(trace->threads, IS_TERMINATED(it->name) && is_arena(trace, it->arena)));
    assert(ALL(trace->threads, has_sound_events(trace, it)));

    assert(ALL(trace->modules, IS_TERMINATED(it->path)));
    assert(ALL(trace->modules, it->build_id_bytes <= sizeof it->build_id));
    assert(ALL(trace->frames, wire_frame_module(*it) == WIRE_NO_MODULE ||
                                  wire_frame_module(*it) < trace->modules.count));
    assert(ALL(trace->sites, (size_t)it->first_frame + it->frame_count <= trace->frames.count));
    assert(ALL(trace->sites, is_sound(&it->allocated_bytes) && is_sound(&it->live_bytes) &&
                                 is_sound(&it->peak_live_bytes)));
    assert(ALL(trace->arenas, is_sound(&it->live_bytes) && is_sound(&it->peak_live_bytes)));
    assert(ALL(trace->samples, it->site < trace->sites.count && is_arena(trace, it->arena)));
    assert(ALL(trace->samples, isfinite(it->weight) && it->weight >= 1));
    assert(ALL(trace->samples, it->slot < WIRE_MAX_SLOTS && it->alignment_log2 < 64));
    assert(IS_SORTED(trace->history, born_ns) && ALL(trace->history, is_sound_life(it)));

    assert(ALL(trace->ranges, it->start < it->end && (i == 0 || it[-1].end <= it->start)));
    assert(ALL(trace->ranges, it->owner < WIRE_OWNERS && is_arena(trace, it->arena)));
    assert(ALL(trace->census, it->key > (i ? it[-1].key : 0)));
}
// NOLINTEND(bugprone-assert-side-effect)
