#include "shim/base/thread.h"

#include <sys/prctl.h>

PER_THREAD struct thread self;

// For a thread that is switched off in the middle of a fast path. Its countdowns stay at 0, so the
// fast path never writes to it.
static struct wire_slot no_slot;

uint32_t thread_id(void)
{
    static uint32_t invented = FIRST_INVENTED_TID;
    if (!self.tid) {
        long tid = system_call(gettid, 0);
        self.tid = tid > 0 ? tid : add_shared(&invented, 1);
    }
    return self.tid;
}

void thread_log(struct wire_event *event)
{
    event->tid = thread_id();
    struct wire_ring *ring = self.slot ? &self.slot->ring : &trace.slots[WIRE_SHARED_SLOT].ring;
    event->number = wire_ring_take_number(ring);
    if (sections_prepare_event(event->number))
        wire_ring_write(ring, event);
}

void thread_read_name(void)
{
    if (self.slot && !self.shares_slot)
        system_call(prctl, PR_GET_NAME, self.slot->name);
}

void thread_switch_off(void)
{
    self.slot = &no_slot;
    self.state = STATE_OFF;
}
