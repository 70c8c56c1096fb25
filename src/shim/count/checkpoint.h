// What a thread does when one of its two countdowns runs out, at least once every 64 KiB: publish
// its net change, decide whether to sample, and set the countdowns again. Each thread calls these
// for itself, in STATE_IN_SHIM or within an entry point.
//
//      |unpublished bytes| <= CHECKPOINT_BYTES at all times
//      allocated.left <= bytes to the next sample
#pragma once

#include "wire/slot.h"

enum { CHECKPOINT_BYTES = 64 * 1024 };

// For a thread that comes to a slot, its own or the shared one.
void checkpoint_start_thread(void);

// Counts a block down, and says whether that ended the countdown.
bool checkpoint_allocated(uint64_t usable_bytes);
bool checkpoint_freed(uint64_t usable_bytes);

// Sets the countdowns after one ended, and the sampler has had its turn.
void checkpoint_open_countdowns(void);

// For a slot that is being given up, by its owner or after the owner's end: publishes the rest of
// its net change, and makes the next owner's first call a checkpoint.
void checkpoint_settle(struct wire_slot *slot);

void checkpoint_after_fork(void);
