#include "shim/count/slots.h"

#include "shim/backends/backend.h"
#include "shim/base/bookkeeping.h"
#include "shim/base/clock.h"
#include "shim/base/invariant.h"
#include "shim/base/thread.h"
#include "shim/base/tracing.h"
#include "shim/count/checkpoint.h"
#include "shim/count/stream.h"
#include "shim/measure/arenas.h"
#include "shim/sample/history.h"
#include "shim/sample/sampler.h"

#include <pthread.h>

// pthread_setspecific allocates for the keys from 32 up.
enum { FIRST_ALLOCATING_KEY = 32 };

static pthread_key_t exit_key;
static __typeof__(pthread_setspecific) *set_key; // NULL without that key
static uint64_t idle_slots[WIRE_MAX_SLOTS / 64];
static uint32_t arrivals; // new threads since the last search for abandoned slots

static uint32_t take_idle_slot(void)
{
    for (uint32_t word = 0; word < LENGTH_OF(idle_slots); word++)
        for (uint64_t idle = load_relaxed(&idle_slots[word]); idle;)
            if (compare_and_swap(&idle_slots[word], &idle, idle & (idle - 1)))
                return 64 * word + __builtin_ctzll(idle);
    return NO_RECORD;
}

static void make_idle(struct wire_slot *slot)
{
    size_t index = slot - trace.slots;
    checkpoint_settle(slot);
    __atomic_fetch_or(&idle_slots[index / 64], (uint64_t)1 << index % 64, __ATOMIC_RELEASE);
}

// A thread whose first call comes after its key destructors never hands its slot on. That is any
// detached thread that has no other use for the heap: libc frees the memory of earlier ones in it.
static void reclaim_abandoned_slots(void)
{
    for (uint32_t index = 0; index < section_count(WIRE_SLOTS); index++) {
        struct wire_slot *slot = &trace.slots[index];
        uint32_t owner = load_acquire(&slot->owner);
        if (owner && owner < FIRST_INVENTED_TID &&
            system_call(tgkill, trace.header->process.pid, owner, 0) == -ESRCH &&
            compare_and_swap(&slot->owner, &owner, 0))
            make_idle(slot);
    }
}

// A search asks the kernel about every slot, so it waits until there has been a new thread for
// each SLOTS_PER_ARRIVAL of them. The table thus grows only while most slots have a live owner.
static bool is_time_to_search(uint32_t arrived)
{
    enum { SLOTS_PER_ARRIVAL = 4 };
    return arrived >= section_count(WIRE_SLOTS) / SLOTS_PER_ARRIVAL &&
           compare_and_swap(&arrivals, &arrived, 0);
}

static uint32_t take_slot(void)
{
    uint32_t arrived = add_shared(&arrivals, 1), index = take_idle_slot();
    if (index == NO_RECORD && is_time_to_search(arrived)) {
        reclaim_abandoned_slots();
        index = take_idle_slot();
    }
    return index == NO_RECORD ? section_append(WIRE_SLOTS, 1) : index;
}

static void share_slot(void)
{
    self.slot = &trace.slots[WIRE_SHARED_SLOT];
    self.shares_slot = true;
}

static void own_slot(struct wire_slot *slot)
{
    invariant(!slot->owner && !slot->allocated.left && !slot->freed.left);
    store_release(&slot->owner, self.tid);
    slot->tid = self.tid;
    slot->threads_served++;
    slot->arena = WIRE_NO_ARENA;
    self.slot = slot;
    thread_read_name();
    if (set_key)
        set_key(exit_key, slot);
}

// A key that was set after the destructors is still set in the next thread to get that stack.
static void hand_slot_on(void *key_value)
{
    BOOKKEEPING;
    if (key_value != self.slot || !is_tracing() || self.state >= STATE_OFF)
        return;
    self.state = STATE_IN_SHIM;
    struct wire_slot *slot = self.slot;
    invariant(slot->owner == self.tid);
    thread_read_name();
    thread_log(&(struct wire_event){.type = WIRE_EVENT_THREAD_EXIT, .time_ns = clock_ns()});
    stream_note(WIRE_STREAM_THREAD_EXIT, self.tid);
    history_end_thread(clock_ns());

    share_slot();
    checkpoint_start_thread();
    store_release(&slot->owner, 0);
    make_idle(slot);
    self.state = STATE_GENERAL;
}

// A libc that dlmopen loads counts its keys from 0 again, and keeps their values in the same place
// as this one. So the shim takes the last key that needs no memory, and leaves the others.
void slots_start(void)
{
    uint32_t passed_keys = 0;
    __typeof__(pthread_key_create) *create_key = UNLINKED(pthread_key_create);
    __typeof__(pthread_key_delete) *delete_key = UNLINKED(pthread_key_delete);
    while (create_key && create_key(&exit_key, hand_slot_on) == 0) {
        if (exit_key == FIRST_ALLOCATING_KEY - 1)
            set_key = UNLINKED(pthread_setspecific);
        if (exit_key >= FIRST_ALLOCATING_KEY - 1)
            break;
        passed_keys |= 1U << exit_key;
    }
    for (; passed_keys; passed_keys &= passed_keys - 1)
        delete_key(__builtin_ctz(passed_keys));
}

enum state slots_counting_state(void)
{
    if (self.shares_slot || backend.shortcut == SHORTCUT_NONE)
        return STATE_GENERAL;
    if (stream_is_on())
        return STATE_FAST_FULL;
    return backend.shortcut == SHORTCUT_HEADER ? STATE_FAST_HEADER : STATE_FAST_TABLE;
}

static void join_trace(void)
{
    uint64_t now_ns = clock_ns();
    self.shares_slot = self.awaits_slot = false;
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
        history_start_thread(now_ns);
    }
    thread_log(&(struct wire_event){.type = WIRE_EVENT_THREAD_START, .time_ns = now_ns});
}

// A signal handler may have got here first. Between two traces a thread stays on the general path,
// where it notices the next one.
void slots_attach_thread(void)
{
    BOOKKEEPING;
    if (!compare_and_swap(&self.state, &(uint8_t){STATE_NEW}, STATE_IN_SHIM))
        return;
    if (is_tracing())
        join_trace();
    else
        thread_switch_off();
    if (self.state != STATE_OFF)
        self.state = slots_counting_state();
    else if (tracing_is_late)
        self.state = STATE_GENERAL;
}

void slots_renew_thread(void)
{
    enum state outer = self.state;
    thread_set_state(STATE_IN_SHIM);
    join_trace();
    thread_set_state(outer);
}

void slots_reset(void)
{
    memset(idle_slots, 0, sizeof idle_slots);
    checkpoint_after_fork();
}

void slots_after_fork(void)
{
    slots_reset();
    self = (struct thread){.is_bookkeeping = self.is_bookkeeping};
    slots_attach_thread();
}
