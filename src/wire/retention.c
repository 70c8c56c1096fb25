#include "wire/retention.h"

#include "wire/less.h"

#include <string.h>

enum {
    // A quarter of less than this holds no trace, so such a file system is taken to be for traces.
    SMALLEST_SHARED_BYTES = 1 << 20,
    // When what is unaccounted for has used up the share, it is more likely the host's. A directory
    // then gets one part in this many of what is free: it takes 50 such to fill the second quarter.
    LEAST_PARTS = 128,
    // A server or a job, as against `yes | head`.
    NOTABLE_BYTES = 32 << 20,
    NOTABLE_SECONDS = 10,
};

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t three_quarters(uint64_t bytes)
{
    return bytes - bytes / 4;
}

static uint64_t share_of(const struct wire_space *space, uint64_t bytes)
{
    return space->total_bytes ? bytes / 100 * space->share_percent : UINT64_MAX;
}

uint64_t wire_allowance_bytes(const struct wire_space *space)
{
    uint64_t within_reach = space->free_bytes + space->trace_bytes;
    if (!space->is_in_memory)
        return share_of(space, within_reach);
    uint64_t others = wire_less(space->total_bytes, within_reach);
    uint64_t unaccounted = wire_less(others, space->host_bytes);
    uint64_t size = larger(space->total_bytes, SMALLEST_SHARED_BYTES) - (others - unaccounted);
    return larger(wire_less(share_of(space, size), unaccounted), within_reach / LEAST_PARTS);
}

uint64_t wire_room_bytes(const struct wire_space *space, enum wire_claim claim, uint64_t own_bytes)
{
    uint64_t allowance = wire_allowance_bytes(space);
    uint64_t room = wire_less(claim == WIRE_CLAIM_CHILD ? three_quarters(allowance) : allowance,
                              space->trace_bytes);
    uint64_t own_room = wire_less(claim == WIRE_CLAIM_FULL ? allowance : allowance / 2, own_bytes);
    return room < own_room ? room : own_room;
}

static enum wire_standing standing_of(const struct wire_header *header, bool is_held)
{
    static const char BLANK[sizeof header->magic];
    if (is_held || !header->version || header->version > WIRE_VERSION ||
        header->features & WIRE_FEATURE_PACKED)
        return WIRE_PINNED;
    // The process was killed before it had finished the header.
    if (!memcmp(header->magic, BLANK, sizeof BLANK) &&
        header->sections[0].offset == WIRE_MAX_PAGE_BYTES)
        return WIRE_FINISHED;
    if (memcmp(header->magic, WIRE_MAGIC, sizeof header->magic) != 0)
        return WIRE_PINNED;
    return header->process.state == WIRE_RUNNING ? WIRE_KILLED : WIRE_FINISHED;
}

struct wire_stored_trace wire_describe_trace(const struct wire_header *header, bool is_held,
                                             uint64_t stored_bytes)
{
    // Version 1 has only the live bytes, and the time of their peak.
    uint64_t age_ns =
        larger(header->process.end_ns, larger(header->latest_tick_ns, header->peak_live_time_ns));
    uint64_t live_bytes = header->peak_live_bytes > 0 ? (uint64_t)header->peak_live_bytes : 0;
    uint64_t memory_bytes = larger(header->peak_rss_bytes, live_bytes);
    return (struct wire_stored_trace){
        .standing = standing_of(header, is_held),
        .is_notable = memory_bytes >= NOTABLE_BYTES || age_ns / 1000000000 >= NOTABLE_SECONDS,
        .is_collected = header->control.collected,
        .stored_bytes = stored_bytes,
        .memory_bytes = memory_bytes,
        .last_seen_ns = header->process.start_realtime_ns + age_ns,
    };
}

// The queues take turns to pick a trace, so that a flood of one kind pushes out no other.
enum queue { NEWEST_NOTABLE, LARGEST, NEWEST, THE_REST, QUEUES };

// How many killed traces each of the first three keeps: enough for a crash loop or for a service
// that was killed whole. Of processes that are not notable, the largest are of less interest.
enum { NOTABLE_PICKS = 16, ROUTINE_PICKS = 4 };

static bool is_in_queue(const struct wire_stored_trace *trace, enum queue queue, size_t round,
                        const struct wire_retention *rules)
{
    if (trace->is_judged)
        return false;
    if (queue == THE_REST)
        return trace->standing == WIRE_FINISHED ||
               (round >= NOTABLE_PICKS && (trace->is_collected || rules->spares_routine));
    if (trace->standing != WIRE_KILLED || (queue == NEWEST_NOTABLE && !trace->is_notable))
        return false;
    return round < (trace->is_notable && queue != NEWEST ? NOTABLE_PICKS : ROUTINE_PICKS);
}

static bool comes_before(const struct wire_stored_trace *a, const struct wire_stored_trace *b,
                         enum queue queue)
{
    if (queue == LARGEST && a->memory_bytes != b->memory_bytes)
        return a->memory_bytes > b->memory_bytes;
    if (queue == THE_REST && a->is_collected != b->is_collected)
        return a->is_collected;
    if (queue == THE_REST && a->is_notable != b->is_notable)
        return a->is_notable;
    return a->last_seen_ns > b->last_seen_ns;
}

struct choice {
    struct wire_stored_trace *traces;
    size_t count;
    const struct wire_retention *rules;
    uint64_t budget_bytes, spent_bytes, finished_bytes;
};

static struct wire_stored_trace *pick(const struct choice *choice, enum queue queue, size_t round)
{
    struct wire_stored_trace *first = NULL;
    for (struct wire_stored_trace *next = choice->traces; next < choice->traces + choice->count;
         next++)
        if (is_in_queue(next, queue, round, choice->rules) &&
            (!first || comes_before(next, first, queue)))
            first = next;
    return first;
}

// The first picks are the post-mortem. They stay even if the host, or running processes, have since
// taken the room.
static bool keep_killed(struct choice *choice, const struct wire_stored_trace *trace, size_t round)
{
    const struct wire_space *space = &choice->rules->space;
    uint64_t most_bytes =
        round ? choice->budget_bytes : three_quarters(share_of(space, space->total_bytes));
    if (choice->spent_bytes + trace->stored_bytes > most_bytes)
        return false;
    choice->spent_bytes += trace->stored_bytes;
    return true;
}

static bool keep_other(struct choice *choice, const struct wire_stored_trace *trace)
{
    uint64_t bytes = trace->stored_bytes * choice->rules->weight;
    uint64_t finished_bytes = choice->finished_bytes + (trace->is_collected ? 0 : bytes);
    if (choice->spent_bytes + bytes > choice->budget_bytes ||
        finished_bytes > choice->rules->finished_bytes)
        return false;
    choice->spent_bytes += bytes;
    choice->finished_bytes = finished_bytes;
    return true;
}

void wire_choose_traces(struct wire_stored_trace *traces, size_t count,
                        const struct wire_retention *rules)
{
    uint64_t pinned_bytes = 0;
    for (struct wire_stored_trace *trace = traces; trace < traces + count; trace++) {
        trace->is_judged = trace->stays = trace->standing == WIRE_PINNED;
        pinned_bytes += trace->stays ? trace->stored_bytes * rules->weight : 0;
    }
    // Half of what new traces could have, so that each further user of the directory finds room.
    struct choice choice = {
        traces, count, rules,
        .budget_bytes =
            wire_less(three_quarters(wire_allowance_bytes(&rules->space)), pinned_bytes) / 2};
    bool rest_fits = true;
    for (size_t round = 0; round <= NOTABLE_PICKS || rest_fits; round++)
        for (enum queue queue = round < NOTABLE_PICKS ? 0 : THE_REST; queue < QUEUES; queue++) {
            struct wire_stored_trace *trace =
                queue != THE_REST || rest_fits ? pick(&choice, queue, round) : NULL;
            if (trace) {
                trace->is_judged = true;
                trace->stays = queue == THE_REST ? keep_other(&choice, trace)
                                                 : keep_killed(&choice, trace, round);
            }
            if (queue == THE_REST && (trace ? !trace->stays : round >= NOTABLE_PICKS))
                rest_fits = false;
        }
}
