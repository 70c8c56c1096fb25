// Measures the allocator's resident memory and passes the readings to the tool. For the thread that
// has the turn.
#pragma once

#include <stdint.h>

// The worker gives up before it holds more than `limit_bytes`.
void meter_start(uint64_t limit_bytes);
void meter_read(uint64_t time_ns);

// Before a call or a write that may make this many more bytes resident.
void meter_expect(uint64_t bytes);

void meter_flush(void);

unsigned meter_count_threads(void);
