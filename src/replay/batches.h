// Orders the steps of one short stretch of a replay. Switching threads at every recorded switch
// would take ten times as long as the calls themselves, so within a stretch each thread's steps are
// gathered into batches. A thread's own steps keep their order, and so do the steps on one block.
#pragma once

#include "replay/script.h"

#include <stdbool.h>
#include <stdio.h>

// A stretch has at most this many calls and bytes. The bytes bound how far the reordering can move
// a peak.
enum { BATCHES_STRETCH_CALLS = 1 << 16, BATCHES_STRETCH_BYTES = 1 << 20 };

struct batches;

struct batches *batches_new(void);
void batches_free(struct batches *batches);

// A handle that no block has. Handles that are released come back after the next flush.
uint32_t batches_take_handle(struct batches *batches);
void batches_release_handle(struct batches *batches, uint32_t handle);

void batches_add(struct batches *batches, unsigned thread, struct script_step step);

// For a step that any thread may make.
void batches_add_anywhere(struct batches *batches, struct script_step step);

// Ends the stretch if it has grown long enough, with this call that allocated so many bytes.
void batches_count_call(struct batches *batches, uint64_t bytes, FILE *script);

// Ends the stretch, and moves the worker's clock on. If `hurries`, it does not wait for that time.
void batches_set_clock(struct batches *batches, uint64_t time_ns, bool hurries, FILE *script);

bool batches_is_started(const struct batches *batches, unsigned thread);

// Writes the batches, each after a switch to its thread.
void batches_flush(struct batches *batches, FILE *script);

// Flushes, and then ends a thread if it has been started.
void batches_end_thread(struct batches *batches, unsigned thread, FILE *script);
