#include "replay/sampled/expand.h"

#include "replay/batches.h"
#include "replay/sampled/calibrate.h"
#include "replay/sampled/evictions.h"
#include "replay/sampled/spread.h"
#include "wire/less.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Copies fall between the recorded times, so a month would have a time for each. The worker's clock
// is set, and its memory read, only after some time and some traffic, or a part of the whole run.
enum { READING_NS = 1000000, READING_BYTES = 1 << 20, READINGS_BY_TIME = 2000 };

// A worker that really waits does so only for the end of a long run.
static const uint64_t WAITED_NS = UINT64_C(120) * 1000000000;

// Evicted blocks that wait are this share of the live bytes' peak at most, and wait for this long.
static const double EVICTED_SHARE = 0.03;
static const uint64_t EVICTED_NS = 1000000000;

enum { FIRST_CALL_BYTES = 32, PROGRESS_CALLS = 1 << 16 };

// A life of which some copies have been born, and not all have died.
struct brood {
    uint64_t due_ns; // of its next birth or death
    const struct life *life;
    uint64_t born, dead;
    uint32_t *handles; // those from `dead` up to `born` are alive
    float due_share;   // of its copies, with that one
    bool is_death_due;
};

struct expansion {
    const struct lives *lives;
    FILE *script;
    struct batches *batches;
    struct brood *queue; // a heap, by due_ns
    size_t queued;
    uint32_t *inherited; // for each life that is a successor: its block's handle
    GRand *random;
    uint64_t now_ns, clock_ns, checked_ns;
    uint64_t unread_bytes;
    struct evictions evictions;
};

static void set_clock(struct expansion *expansion, uint64_t time_ns)
{
    evictions_flush(&expansion->evictions, wire_less(time_ns, EVICTED_NS));
    batches_set_clock(expansion->batches, time_ns, time_ns + WAITED_NS < expansion->lives->end_ns,
                      expansion->script);
    expansion->clock_ns = time_ns;
    expansion->unread_bytes = 0;
}

static void pass_time(struct expansion *expansion, uint64_t time_ns)
{
    uint64_t now_ns = expansion->now_ns = MAX(time_ns, expansion->now_ns);
    uint64_t passed_ns = now_ns - expansion->clock_ns;
    if ((expansion->clock_ns <= expansion->checked_ns && expansion->checked_ns < now_ns) ||
        (passed_ns >= READING_NS && (expansion->unread_bytes >= READING_BYTES ||
                                     passed_ns >= expansion->lives->end_ns / READINGS_BY_TIME)))
        set_clock(expansion, now_ns);
}

static uint32_t allocate(struct expansion *expansion, const struct life *life)
{
    const struct wire_life *sample = &life->sample;
    struct script_step step = {
        .bytes = sample->requested_bytes,
        .handle = life->is_successor ? expansion->inherited[life - expansion->lives->items]
                                     : batches_take_handle(expansion->batches),
        .code = life->is_successor                       ? SCRIPT_REALLOC
                : sample->born_by == WIRE_STREAM_CALLOC  ? SCRIPT_CALLOC
                : sample->born_by == WIRE_STREAM_ALIGNED ? SCRIPT_ALIGNED
                                                         : SCRIPT_MALLOC,
        .alignment_log2 = sample->alignment_log2,
        .touch = sample->resident == WIRE_WHOLLY_RESIDENT,
    };
    batches_add(expansion->batches, sample->slot, step);
    if (!step.touch)
        batches_add(
            expansion->batches, sample->slot,
            (struct script_step){.code = SCRIPT_TOUCH,
                                 .handle = step.handle,
                                 .bytes = step.bytes / WIRE_WHOLLY_RESIDENT * sample->resident});
    if (life->successor)
        expansion->inherited[life->successor - expansion->lives->items] = step.handle;
    return step.handle;
}

// A copy may outlive the thread that freed its sample, and must not start it again.
static void release(void *context, unsigned thread, uint32_t handle)
{
    struct expansion *expansion = context;
    batches_add(expansion->batches, batches_is_started(expansion->batches, thread) ? thread : 0,
                (struct script_step){.code = SCRIPT_FREE, .handle = handle});
    batches_release_handle(expansion->batches, handle);
}

// A thread's first call is what gives it an arena.
static void start_thread(struct expansion *expansion, unsigned thread)
{
    batches_end_thread(expansion->batches, thread, expansion->script);
    uint32_t handle = batches_take_handle(expansion->batches);
    batches_add(expansion->batches, thread,
                (struct script_step){FIRST_CALL_BYTES, handle, .code = SCRIPT_MALLOC});
    release(expansion, thread, handle);
}

static void give_birth(struct expansion *expansion, struct brood *brood)
{
    const struct wire_life *sample = &brood->life->sample;
    if (brood->life->replaces)
        evictions_make_room(&expansion->evictions, sample->requested_bytes, sample->slot);
    if (sample->born_by == WIRE_STREAM_THREAD_START)
        start_thread(expansion, sample->slot);
    else if (sample->born_by == WIRE_STREAM_TRIM)
        batches_add(expansion->batches, sample->slot,
                    (struct script_step){sample->requested_bytes, .code = SCRIPT_TRIM});
    else if (brood->handles)
        brood->handles[brood->born] = allocate(expansion, brood->life);
    else
        allocate(expansion, brood->life);
    brood->born++;
}

// Copies that keep their lifetime die in the order of their births, and the others in any.
static void put_to_death(struct expansion *expansion, struct brood *brood)
{
    const struct life *life = brood->life;
    if (life->sample.ended_by == WIRE_STREAM_THREAD_EXIT) {
        batches_end_thread(expansion->batches, life->sample.slot, expansion->script);
    } else if (brood->handles) {
        uint32_t *alive = &brood->handles[brood->dead];
        size_t pick =
            life->last_death_ns ? 0 : g_rand_int(expansion->random) % (brood->born - brood->dead);
        if (life->is_replaced)
            evictions_add(&expansion->evictions, life->sample.requested_bytes,
                          life->sample.ending_slot, alive[pick], expansion->now_ns);
        else
            release(expansion, life->sample.ending_slot, alive[pick]);
        alive[pick] = alive[0];
    }
    brood->dead++;
}

static bool is_mortal(const struct life *life)
{
    return life->sample.ended_by && !life->successor;
}

static double share_of(const struct life *life, uint64_t copy)
{
    return ((double)copy + 0.5) / (double)life->copies;
}

// False if the brood has nothing left to do.
static bool find_next(const struct lives *lives, struct brood *brood)
{
    const struct life *life = brood->life;
    uint64_t birth_ns = brood->born < life->copies
                            ? spread_birth_ns(lives, life, share_of(life, brood->born))
                            : UINT64_MAX;
    uint64_t death_ns = is_mortal(life) && brood->dead < brood->born
                            ? spread_death_ns(lives, life, share_of(life, brood->dead))
                            : UINT64_MAX;
    brood->is_death_due = death_ns < birth_ns;
    brood->due_ns = MIN(birth_ns, death_ns);
    brood->due_share = (float)share_of(life, brood->is_death_due ? brood->dead : brood->born);
    return brood->due_ns != UINT64_MAX;
}

// Copies that are due at one time take turns. Then the order of the lives decides, so that a block
// is there before its successor, and is freed before the one that replaces it.
static bool is_earlier(const struct brood *a, const struct brood *b)
{
    return a->due_ns != b->due_ns         ? a->due_ns < b->due_ns
           : a->due_share != b->due_share ? a->due_share < b->due_share
                                          : a->life < b->life;
}

static void sift_down(struct expansion *expansion, size_t place)
{
    struct brood *queue = expansion->queue, moving = queue[place];
    for (size_t child; (child = 2 * place + 1) < expansion->queued; place = child) {
        child += child + 1 < expansion->queued && is_earlier(&queue[child + 1], &queue[child]);
        if (!is_earlier(&queue[child], &moving))
            break;
        queue[place] = queue[child];
    }
    queue[place] = moving;
}

static void fill_queue(struct expansion *expansion)
{
    const struct lives *lives = expansion->lives;
    expansion->queue = g_new0(struct brood, lives->count);
    expansion->queued = lives->count;
    for (size_t i = lives->count; i-- > 0;) {
        expansion->queue[i].life = &lives->items[i];
        find_next(lives, &expansion->queue[i]);
        sift_down(expansion, i);
    }
}

static void take_next(struct expansion *expansion)
{
    struct brood *brood = &expansion->queue[0];
    const struct life *life = brood->life;
    pass_time(expansion, brood->due_ns);
    if (!brood->born && life_is_block(life) && is_mortal(life))
        brood->handles = g_new(uint32_t, life->copies);
    (brood->is_death_due ? put_to_death : give_birth)(expansion, brood);
    expansion->unread_bytes += life->sample.requested_bytes;
    batches_count_call(expansion->batches, brood->is_death_due ? 0 : life->sample.requested_bytes,
                       expansion->script);
    if (!find_next(expansion->lives, brood)) {
        g_free(brood->handles);
        *brood = expansion->queue[--expansion->queued];
    }
    sift_down(expansion, 0);
}

void expand_write(const struct plan *plan, uint64_t checked_ns, FILE *script,
                  const struct progress *progress)
{
    struct expansion expansion = {
        .lives = plan->lives,
        .script = script,
        .batches = batches_new(),
        .inherited = g_new0(uint32_t, plan->lives->count),
        .random = g_rand_new_with_seed(1),
        .checked_ns = checked_ns,
        .evictions = {release, &expansion, EVICTED_SHARE * (double)plan->peak_live_bytes},
    };
    fill_queue(&expansion);
    for (uint64_t calls = 0; expansion.queued && !ferror(script); calls++) {
        if (calls % PROGRESS_CALLS == 0 && progress && progress->report)
            progress->report(progress->context, fmin((double)calls / (double)plan->events, 1));
        take_next(&expansion);
    }
    evictions_flush(&expansion.evictions, UINT64_MAX);
    // The first takes the last stretch's reading, and the second that of the pause after it.
    set_clock(&expansion, plan->end_ns);
    set_clock(&expansion, plan->end_ns);

    for (size_t i = 0; i < expansion.queued; i++)
        g_free(expansion.queue[i].handles);
    g_free(expansion.queue);
    g_free(expansion.inherited);
    g_rand_free(expansion.random);
    batches_free(expansion.batches);
}

// A forged weight must not wrap a sum.
static uint64_t whole(double count)
{
    return (uint64_t)fmin(count, 0x1p56);
}

static int by_death(const void *left, const void *right)
{
    const struct wire_life *a = left, *b = right;
    return (a->ended_ns > b->ended_ns) - (a->ended_ns < b->ended_ns);
}

static double peak_copies(const struct lives *lives)
{
    g_autofree struct life *dying = g_new(struct life, lives->count + 1);
    memcpy(dying, lives->items, lives->count * sizeof *dying);
    qsort(dying, lives->count, sizeof *dying, by_death);
    double copies = 0, peak = 0;
    for (size_t born = 0, dead = 0; born < lives->count; born++) {
        while (dying[dead].sample.ended_ns < lives->items[born].sample.born_ns)
            copies -= (double)dying[dead++].copies;
        copies += (double)lives->items[born].copies;
        peak = fmax(peak, copies);
    }
    return peak;
}

void expand_plan(struct plan *plan, const struct trace *trace)
{
    struct lives *lives = lives_gather(trace);
    spread(lives);
    calibrate(lives, trace);
    double blocks = 0, calls = 0, events = 0;
    for (const struct life *life = lives->items; life < lives->items + lives->count; life++) {
        double steps = (double)life->copies * (1 + is_mortal(life));
        blocks += (double)life->copies;
        events += steps;
        calls += life_is_block(life) ? steps : 0;
    }
    *plan = (struct plan){
        .lives = lives,
        .events = whole(events),
        .end_ns = lives->end_ns,
        .is_whole = true,
        .calls = whole(calls),
        .threads = trace->header.threads_seen,
        .peak_live_blocks = whole(peak_copies(lives)),
        .handles = MIN(whole(blocks), UINT32_MAX),
        .peak_live_bytes = MAX(trace->header.peak_live_bytes, 0),
    };
}
