#include "shim/sample/history.h"

#include "shim/base/thread.h"
#include "shim/pages/own_pages.h"
#include "shim/sample/sample_budget.h"
#include "wire/less.h"

// Asking about a page takes a few ns, so of a huge block only a spread of windows is asked about.
enum { WINDOWS = 16, WINDOW_BYTES = 1 << 20 };

// A lap of the hand that met more records of peaks than this doubles the least weighted bytes of
// one, and a lap that met fewer halves it. What they leave is for the recent past.
enum { MOST_PEAK_EIGHTHS = 6, FEWEST_PEAK_EIGHTHS = 2 };
static const uint64_t FIRST_FLOOR_BYTES = 256 * KIB, MAX_FLOOR_BYTES = (uint64_t)1 << 48;

// The bit of `noted` that stands for trims. The others are powers of two of large blocks.
enum { TRIM_BIT = 0 };

struct peak {
    int64_t live_bytes, peak_bytes;
    uint64_t time_ns;
};

static struct slot_history {
    struct peak peaks[2]; // of the small blocks, and of the large ones
    uint64_t noted;       // the brief things that have been recorded in `second`
    uint32_t second;
    uint32_t thread_place; // the index + 1 of its holder's record, or 0
} slots[WIRE_MAX_SLOTS];

static struct {
    uint64_t steps;
    uint32_t peak_records; // met in this lap
    uint64_t floor_bytes;
} hand;

static struct slot_history *own_slot(void)
{
    return &slots[self.slot - trace.slots];
}

static struct peak *peak_of(unsigned slot, uint64_t usable_bytes)
{
    return &slots[slot % WIRE_MAX_SLOTS].peaks[usable_bytes >= WIRE_LARGE_BLOCK_BYTES];
}

void history_count_live(const struct wire_sample *sample, int sign)
{
    uint64_t usable_bytes = wire_sample_usable_bytes(sample);
    struct peak *peak = peak_of(sample->slot, usable_bytes);
    int64_t bytes = (int64_t)((double)sample->weight * (double)usable_bytes);
    if (raise_shared(&peak->peak_bytes, add_shared(&peak->live_bytes, sign * bytes)))
        store_relaxed(&peak->time_ns, sample->time_ns);
}

static bool spans(const struct wire_life *life, const struct peak *peak)
{
    uint64_t time_ns = load_relaxed(&peak->time_ns);
    return life->born_ns <= time_ns && time_ns <= life->ended_ns;
}

// The process's peak is timed by the coarse clock, which may be a brief life behind.
static bool is_of_a_peak(const struct wire_life *life)
{
    uint64_t peak_ns = load_relaxed(&trace.header->peak_live_time_ns);
    if (!life->ended_by ||
        (life->born_ns <= peak_ns + WIRE_BRIEF_LIFE_NS && peak_ns <= life->ended_ns))
        return true;
    if (life->born_by == WIRE_STREAM_THREAD_START)
        return spans(life, peak_of(life->slot, 0)) || spans(life, peak_of(life->slot, UINT64_MAX));
    return spans(life, peak_of(life->slot, wire_life_usable_bytes(life)));
}

static void end_lap(uint32_t count)
{
    uint64_t eighths = __atomic_exchange_n(&hand.peak_records, 0, __ATOMIC_RELAXED) * 8ULL / count;
    uint64_t floor_bytes = load_relaxed(&hand.floor_bytes);
    if (eighths >= MOST_PEAK_EIGHTHS && floor_bytes < MAX_FLOOR_BYTES)
        floor_bytes = floor_bytes < FIRST_FLOOR_BYTES ? 2 * FIRST_FLOOR_BYTES : 2 * floor_bytes;
    else if (eighths < FEWEST_PEAK_EIGHTHS)
        floor_bytes /= 2;
    store_relaxed(&hand.floor_bytes, floor_bytes);
}

// A block below the floor stays with the chance bytes / floor, and then weighs the floor. Its seal
// is a hash of all its fields, the weight among them, so each time it is a new random number.
static bool survives_thinning(struct wire_life *life, uint32_t index)
{
    double bytes = (double)life->weight * (double)wire_life_usable_bytes(life);
    double floor_bytes = (double)load_relaxed(&hand.floor_bytes);
    if (!wire_life_is_block(life) || bytes >= floor_bytes * (1 - 0x1p-20))
        return true;
    if ((double)(life->seal >> 32) * 0x1p-32 * floor_bytes >= bytes)
        return false;
    life->weight = (float)(life->weight * floor_bytes / bytes);
    wire_write_sealed(&trace.history[index], life, sizeof *life);
    return true;
}

// A record that is not whole was being written by a thread that has been held up for a lap. If two
// write at once, the seal fails and both are lost.
static bool may_overwrite(uint32_t index)
{
    struct wire_life life = trace.history[index];
    if (!wire_is_sealed(&life, sizeof life))
        return true;
    if (!is_of_a_peak(&life)) {
        raise_shared(&trace.header->history_horizon_ns, life.ended_ns);
        return true;
    }
    if (survives_thinning(&life, index)) {
        add_shared(&hand.peak_records, 1);
        return false;
    }
    return true;
}

// On a full file system the hand goes round what there is.
static uint32_t take_place(void)
{
    uint32_t count = section_count(WIRE_HISTORY), index = NO_RECORD;
    if (count < trace.header->sections[WIRE_HISTORY].capacity)
        index = section_append(WIRE_HISTORY, 1);
    for (uint32_t tries = 0; index == NO_RECORD && tries < count; tries++) {
        uint32_t place = (add_shared(&hand.steps, 1) - 1) % count;
        if (place == count - 1)
            end_lap(count);
        if (may_overwrite(place))
            index = place;
    }
    return index;
}

static uint32_t add(const struct wire_life *life)
{
    uint32_t index = take_place();
    if (index != NO_RECORD)
        wire_write_sealed(&trace.history[index], life, sizeof *life);
    return index;
}

static bool is_first_this_second(unsigned bit, uint64_t now_ns)
{
    struct slot_history *slot = own_slot();
    uint32_t second = now_ns / SECOND_NS;
    uint64_t noted = load_relaxed(&slot->second) == second ? load_relaxed(&slot->noted) : 0;
    store_relaxed(&slot->second, second);
    store_relaxed(&slot->noted, noted | (uint64_t)1 << bit);
    return !(noted >> bit & 1);
}

static struct wire_life life_of(const struct wire_sample *sample, enum wire_stream_type call,
                                uint64_t now_ns)
{
    return (struct wire_life){
        .born_ns = sample->time_ns,
        .ended_ns = now_ns,
        .requested_bytes = sample->requested_bytes,
        .weight = sample->weight,
        .rounding_bytes = sample->rounding_bytes,
        .slot = sample->slot,
        .ending_slot = self.slot - trace.slots,
        .born_by = sample->call,
        .ended_by = call,
        .alignment_log2 = sample->alignment_log2,
    };
}

// A block that a fork child inherited has the time 0, and may be of any age.
static bool is_brief(const struct wire_sample *sample, uint64_t now_ns)
{
    return sample->time_ns && now_ns - sample->time_ns < WIRE_BRIEF_LIFE_NS;
}

static bool is_wanted(const struct wire_sample *sample, uint64_t now_ns)
{
    uint64_t usable_bytes = wire_sample_usable_bytes(sample);
    if (!is_brief(sample, now_ns))
        return true;
    if (usable_bytes < WIRE_LARGE_BLOCK_BYTES)
        return sample->time_ns < load_relaxed(&peak_of(sample->slot, usable_bytes)->time_ns);
    struct wire_life life = life_of(sample, WIRE_STREAM_FREE, now_ns);
    return is_first_this_second(63 - __builtin_clzll(usable_bytes), now_ns) || is_of_a_peak(&life);
}

static int resident_parts(uintptr_t address, uint64_t bytes)
{
    unsigned windows = bytes > (uint64_t)WINDOWS * WINDOW_BYTES ? WINDOWS : 1;
    uint64_t window_bytes = windows > 1 ? WINDOW_BYTES : bytes, resident_bytes = 0;
    for (unsigned i = 0; i < windows; i++) {
        uint64_t start = address + (bytes - window_bytes) / (WINDOWS - 1) * i;
        resident_bytes += own_pages_resident_bytes(start, start + window_bytes);
    }
    uint64_t asked_bytes = windows * window_bytes;
    sample_budget_charge_pages(asked_bytes / page_bytes);
    return (int)((resident_bytes * WIRE_WHOLLY_RESIDENT + asked_bytes / 2) / asked_bytes);
}

int history_look_at(const struct wire_sample *sample, uint64_t now_ns)
{
    if (!is_wanted(sample, now_ns))
        return HISTORY_NOT_WANTED;
    return sample->requested_bytes < WIRE_SPARSE_BLOCK_BYTES
               ? WIRE_WHOLLY_RESIDENT
               : resident_parts(sample->address, sample->requested_bytes);
}

void history_add_block(const struct wire_sample *sample, int resident, enum wire_stream_type call,
                       uint64_t now_ns)
{
    struct wire_life life = life_of(sample, call, now_ns);
    life.resident = resident;
    if (is_brief(sample, now_ns) && wire_life_usable_bytes(&life) >= WIRE_LARGE_BLOCK_BYTES)
        life.weight = 1; // it is an example, and stands for no others
    add(&life);
}

static struct wire_life event_of(enum wire_stream_type call, uint64_t now_ns)
{
    uint16_t slot = self.slot - trace.slots;
    return (struct wire_life){.born_ns = now_ns,
                              .ended_ns = now_ns,
                              .weight = 1,
                              .slot = slot,
                              .ending_slot = slot,
                              .born_by = call};
}

void history_add_trim(uint64_t pad_bytes, uint64_t now_ns)
{
    struct wire_life life = event_of(WIRE_STREAM_TRIM, now_ns);
    life.ended_by = WIRE_STREAM_TRIM;
    life.requested_bytes = pad_bytes;
    if (is_first_this_second(TRIM_BIT, now_ns))
        add(&life);
}

// The main thread needs no record, which spares most small processes the section's first page.
void history_start_thread(uint64_t now_ns)
{
    history_end_thread(now_ns); // the last holder, if it abandoned the slot
    struct wire_life life = event_of(WIRE_STREAM_THREAD_START, now_ns);
    if (self.tid != trace.header->process.pid)
        own_slot()->thread_place = add(&life) + 1;
}

void history_end_thread(uint64_t now_ns)
{
    uint32_t place = own_slot()->thread_place;
    own_slot()->thread_place = 0;
    if (!place || trace.history[place - 1].ended_by)
        return;
    struct wire_life life = trace.history[place - 1];
    life.ended_ns = now_ns;
    life.ended_by = WIRE_STREAM_THREAD_EXIT;
    wire_write_sealed(&trace.history[place - 1], &life, sizeof life);
}

void history_reset(void)
{
    system_discard(slots, sizeof slots);
    memset(&hand, 0, sizeof hand);
}
