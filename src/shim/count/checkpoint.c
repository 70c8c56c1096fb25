#include "shim/count/checkpoint.h"

#include "shim/base/clock.h"
#include "shim/base/invariant.h"
#include "shim/base/system.h"
#include "shim/base/thread.h"
#include "shim/sample/sampler.h"

// A smaller net change is carried over, so that balanced churn never writes the shared total.
enum { PUBLISH_BYTES = CHECKPOINT_BYTES / 4 };

// What this thread's last checkpoint left.
//      0 <= a countdown's left <= its budget
//      |unpublished_bytes| < PUBLISH_BYTES
static PER_THREAD struct last_checkpoint {
    int64_t allocation_budget, free_budget; // what the slot's countdowns were set to
    int64_t unpublished_bytes;
} last;

void checkpoint_start_thread(void)
{
    last = (struct last_checkpoint){0};
}

// What each slot's owners have added to the header's live bytes.
//      its bytes allocated - its bytes freed = this + what its owner has yet to publish
static int64_t published_bytes[WIRE_MAX_SLOTS];

static void publish_for(const struct wire_slot *slot, int64_t bytes)
{
    struct wire_header *header = trace.header;
    if (slot != &trace.slots[WIRE_SHARED_SLOT])
        published_bytes[slot - trace.slots] += bytes;
    if (raise_shared(&header->peak_live_bytes, add_shared(&header->live_bytes, bytes)))
        store_relaxed(&header->peak_live_time_ns, clock_coarse_ns());
}

static int64_t unpublished_bytes_of(const struct wire_slot *slot)
{
    uint64_t net_bytes =
        (slot->allocated.until - slot->allocated.left) - (slot->freed.until - slot->freed.left);
    return (int64_t)net_bytes - published_bytes[slot - trace.slots];
}

static void publish(void)
{
    publish_for(self.slot, last.unpublished_bytes);
    last.unpublished_bytes = 0;
}

static void absorb(int64_t allocated_bytes, int64_t freed_bytes)
{
    self.has_used_heap = true;
    sampler.bytes_to_sample -= allocated_bytes;
    last.unpublished_bytes += allocated_bytes - freed_bytes;
    if (last.unpublished_bytes >= PUBLISH_BYTES || last.unpublished_bytes <= -PUBLISH_BYTES)
        publish();
}

static void absorb_countdowns(int64_t allocated_bytes, int64_t freed_bytes)
{
    invariant(0 <= self.slot->allocated.left &&
              self.slot->allocated.left <= last.allocation_budget);
    invariant(0 <= self.slot->freed.left && self.slot->freed.left <= last.free_budget);
    absorb(allocated_bytes + last.allocation_budget - self.slot->allocated.left,
           freed_bytes + last.free_budget - self.slot->freed.left);
    last.allocation_budget = self.slot->allocated.left;
    last.free_budget = self.slot->freed.left;
}

static bool fits(struct wire_countdown *countdown, uint64_t usable_bytes)
{
    bool is_within = (int64_t)usable_bytes <= countdown->left;
    if (likely(is_within))
        countdown->left -= (int64_t)usable_bytes;
    else
        countdown->until += usable_bytes;
    return is_within;
}

// On the shared slot every call is a checkpoint.
bool checkpoint_allocated(uint64_t usable_bytes)
{
    if (unlikely(self.shares_slot)) {
        add_shared(&self.slot->allocated.until, usable_bytes);
        absorb((int64_t)usable_bytes, 0);
        publish();
        return true;
    }
    if (fits(&self.slot->allocated, usable_bytes))
        return false;
    absorb_countdowns((int64_t)usable_bytes, 0);
    return true;
}

bool checkpoint_freed(uint64_t usable_bytes)
{
    if (unlikely(self.shares_slot)) {
        add_shared(&self.slot->freed.until, usable_bytes);
        absorb(0, (int64_t)usable_bytes);
        publish();
        return true;
    }
    if (fits(&self.slot->freed, usable_bytes))
        return false;
    absorb_countdowns(0, (int64_t)usable_bytes);
    return true;
}

static int64_t set_countdown(struct wire_countdown *countdown, int64_t left)
{
    *countdown = (struct wire_countdown){left, countdown->until - countdown->left + left};
    return left;
}

void checkpoint_open_countdowns(void)
{
    if (self.shares_slot)
        return;
    invariant(-PUBLISH_BYTES < last.unpublished_bytes && last.unpublished_bytes < PUBLISH_BYTES);
    invariant(last.unpublished_bytes == unpublished_bytes_of(self.slot));
    invariant(sampler.bytes_to_sample >= 0);
    int64_t room = CHECKPOINT_BYTES - last.unpublished_bytes;
    last.allocation_budget = set_countdown(
        &self.slot->allocated, room < sampler.bytes_to_sample ? room : sampler.bytes_to_sample);
    last.free_budget = set_countdown(&self.slot->freed, CHECKPOINT_BYTES + last.unpublished_bytes);
}

void checkpoint_settle(struct wire_slot *slot)
{
    int64_t bytes = unpublished_bytes_of(slot);
    invariant(-CHECKPOINT_BYTES <= bytes && bytes <= CHECKPOINT_BYTES);
    publish_for(slot, bytes);
    set_countdown(&slot->allocated, 0);
    set_countdown(&slot->freed, 0);
}

void checkpoint_after_fork(void)
{
    system_discard(published_bytes, sizeof published_bytes);
}
