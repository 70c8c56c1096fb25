// Writes the history (wire/history.h). Lock-free: each thread calls these for itself, and only for
// a sampled block, at its own start and exit, and at a trim.
//
// Once the section is full, a hand goes round it, and each new record takes the place of the first
// one that is not of a peak. The peaks may need more than the section has. Their records are then
// sampled again as the hand passes, and those that stay stand for the others too.
//
//      for each peak: the expected weighted bytes of its records = those of its samples
#pragma once

#include "wire/format.h"

// Follows the live bytes of the slot that allocated the sample: `sign` is +1 or -1.
void history_count_live(const struct wire_sample *sample, int sign);

enum { HISTORY_NOT_WANTED = -1 };

// While the block is still the caller's: how much of it is resident, or HISTORY_NOT_WANTED.
int history_look_at(const struct wire_sample *sample, uint64_t now_ns);

void history_add_block(const struct wire_sample *sample, int resident, enum wire_stream_type call,
                       uint64_t now_ns);
void history_add_trim(uint64_t pad_bytes, uint64_t now_ns);

// For a thread with a slot of its own.
void history_start_thread(uint64_t now_ns);
void history_end_thread(uint64_t now_ns);

// In a fork child, whose section is empty again.
void history_reset(void);
