// Decides when to take a tick or a survey, and does so on whichever thread notices, a slice at a
// time and within a CPU budget. Any thread may call these, also in a signal handler or under the
// allocator's locks; one gets in, and the others go on at once.
#pragma once

#include "shim/measure/surveys.h"

#include <stdbool.h>
#include <stdint.h>

// No smaller change of live bytes calls for a tick.
enum { TICKS_MIN_STEP_BYTES = 2 * 1024 * 1024 };

// Cheap when nothing is due.
void ticks_poll(enum whereabouts whereabouts);

// Memory is about to go back. If it is much, RSS may be at a peak that no tick has seen.
void ticks_before_release(uint64_t bytes);

// A tick and a survey at a moment that matters. With WIRE_TICK_AT_EXIT the budget does not apply.
void ticks_take_now(uint32_t flags);

// The same, outside the budget, on a thread that the tool has borrowed.
void ticks_take_whole_survey(void);

// For an attach: the first tick from this time on ends the trace. 0 for never.
void ticks_stop_tracing_at(uint64_t time_ns);

// Between these two no tick is under way. The first fails if one stays stuck.
bool ticks_hold(void);
void ticks_release(void);

// In a fork child, and between two traces.
void ticks_reset(void);
