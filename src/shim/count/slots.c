#include "shim/count/slots.h"

#include "shim/backends/backend.h"
#include "shim/base/clock.h"
#include "shim/base/invariant.h"
#include "shim/base/thread.h"
#include "shim/base/tracing.h"
#include "shim/count/checkpoint.h"
#include "shim/count/stream.h"
#include "shim/measure/arenas.h"
#include "shim/sample/sampler.h"

#include <pthread.h>

// pthread_setspecific allocates for the keys from 32 up.
enum { FIRST_ALLOCATING_KEY = 32 };

static pthread_key_t exit_key;
static bool has_exit_key;
static uint64_t idle_slots[WIRE_MAX_SLOTS / 64];

static uint32_t take_idle_slot(void)
{
    for (uint32_t word = 0; word < LENGTH_OF(idle_slots); word++)
        for (uint64_t idle = load_relaxed(&idle_slots[word]); idle;)
            if (compare_and_swap(&idle_slots[word], &idle, idle & (idle - 1)))
                return 64 * word + __builtin_ctzll(idle);
    return NO_RECORD;
}

// A thread that first allocates after its key destructors have run never hands its slot on. Each
// thread that is about to grow the table checks a few slots for such an owner.
static uint32_t take_abandoned_slot(void)
{
    enum { CHECKS = 2 };
    static uint32_t turn;
    for (int check = 0; check < CHECKS; check++) {
        uint32_t index = add_shared(&turn, 1) % section_count(WIRE_SLOTS);
        uint32_t owner = load_acquire(&trace.slots[index].owner);
        if (owner && owner < FIRST_INVENTED_TID &&
            system_call(tgkill, trace.header->process.pid, owner, 0) == -ESRCH &&
            compare_and_swap(&trace.slots[index].owner, &owner, self.tid))
            return index;
    }
    return NO_RECORD;
}

static uint32_t take_slot(void)
{
    uint32_t index = take_idle_slot();
    if (index == NO_RECORD)
        index = take_abandoned_slot();
    return index == NO_RECORD ? section_append(WIRE_SLOTS, 1) : index;
}

static void share_slot(void)
{
    self.slot = &trace.slots[WIRE_SHARED_SLOT];
    self.shares_slot = true;
}

static void own_slot(struct wire_slot *slot)
{
    store_release(&slot->owner, self.tid);
    slot->tid = self.tid;
    slot->threads_served++;
    slot->arena = WIRE_NO_ARENA;
    self.slot = slot;
    checkpoint_close_countdowns();
    thread_read_name();
    if (has_exit_key)
        pthread_setspecific(exit_key, slot);
}

static void hand_slot_on(void *unused)
{
    (void)unused;
    if (self.shares_slot || !is_tracing() || self.state >= STATE_OFF)
        return;
    self.state = STATE_IN_SHIM;
    struct wire_slot *slot = self.slot;
    invariant(slot->owner == self.tid);
    checkpoint_flush();
    thread_read_name();
    thread_log(&(struct wire_event){.type = WIRE_EVENT_THREAD_EXIT, .time_ns = clock_ns()});
    stream_note(WIRE_STREAM_THREAD_EXIT, self.tid);

    share_slot();
    size_t index = slot - trace.slots;
    store_release(&slot->owner, 0);
    __atomic_fetch_or(&idle_slots[index / 64], (uint64_t)1 << index % 64, __ATOMIC_RELEASE);
    self.state = STATE_GENERAL;
}

void slots_start(void)
{
    has_exit_key =
        pthread_key_create(&exit_key, hand_slot_on) == 0 && exit_key < FIRST_ALLOCATING_KEY;
}

static enum state counting_state(void)
{
    if (self.shares_slot || backend.shortcut == SHORTCUT_NONE)
        return STATE_GENERAL;
    if (stream_is_on())
        return STATE_FAST_FULL;
    return backend.shortcut == SHORTCUT_HEADER ? STATE_FAST_HEADER : STATE_FAST_TABLE;
}

void slots_attach_thread(void)
{
    self.state = STATE_IN_SHIM;
    if (!is_tracing()) {
        thread_switch_off();
        return;
    }
    uint64_t now_ns = clock_ns();
    sampler_start_thread((trace.header->process.start_monotonic_ns + now_ns) ^ (uint64_t)thread_id()
                                                                                   << 40);
    arenas_start_thread();
    checkpoint_start_thread();
    stream_start_thread();
    add_shared(&trace.header->threads_seen, 1);

    uint32_t index = take_slot();
    if (index == NO_RECORD) {
        share_slot();
        add_shared(&self.slot->threads_served, 1);
    } else {
        own_slot(&trace.slots[index]);
        stream_note(WIRE_STREAM_THREAD_START, self.tid);
    }
    thread_log(&(struct wire_event){.type = WIRE_EVENT_THREAD_START, .time_ns = now_ns});
    self.state = counting_state();
}

void slots_after_fork(void)
{
    memset(idle_slots, 0, sizeof idle_slots);
    self = (struct thread){0};
    slots_attach_thread();
}
