// The time that the allocator sees. jemalloc and mimalloc give memory back once it has been free
// for a while, so a replay has to keep the recorded pace. It does not have to wait for it: the
// worker defines clock_gettime, and answers with the recorded time. An allocator with a thread of
// its own, or an unknown one, may keep time in other ways, and for those the worker does wait.
#pragma once

#include <stdbool.h>
#include <stdint.h>

void clock_start(bool really_wait);

// Takes a reading, and moves on to a later recorded time. For the thread that has the turn.
void clock_advance(uint64_t time_ns, bool hurries);
