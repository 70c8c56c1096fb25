// What a thread does when one of its two countdowns runs out, at least once every 64 KiB: publish
// its net change, decide whether to sample, and set the countdowns again. Each thread calls these
// for itself, in STATE_IN_SHIM or within an entry point.
//
//      |unpublished bytes| <= CHECKPOINT_BYTES at all times
//      allocated.left <= bytes to the next sample
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { CHECKPOINT_BYTES = 64 * 1024 };

void checkpoint_start_thread(void);

// Counts a block down, and says whether that ended the countdown.
bool checkpoint_allocated(uint64_t usable_bytes);
bool checkpoint_freed(uint64_t usable_bytes);

// Sets the countdowns after one ended, and the sampler has had its turn.
void checkpoint_open_countdowns(void);

// Makes the thread's next call a checkpoint.
void checkpoint_close_countdowns(void);

// Publishes all of the thread's net change.
void checkpoint_flush(void);
