// Runs wire/survey.h on this process, in slices. For the thread that holds the ticks' lock.
#pragma once

#include "wire/format.h"

enum whereabouts { OUTSIDE_ALLOCATOR, MAYBE_IN_ALLOCATOR };

// Whether this tick differs enough from the last survey, or is late enough, to call for one.
bool surveys_are_due(const struct wire_tick *tick, bool has_credit);

void surveys_begin(const struct wire_tick *tick);
bool surveys_are_under_way(void);

// Whether one is under way at a higher RSS than any that was written.
bool surveys_are_at_peak(void);

// Drops the one that is under way, if the memory has changed too much since it began.
void surveys_follow(const struct wire_tick *tick);

// Works until the deadline, and writes the survey if it gets to the end.
void surveys_continue(uint64_t deadline_ns, enum whereabouts whereabouts);

// In a fork child.
void surveys_reset(void);
