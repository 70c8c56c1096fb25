// Chooses the sampling interval: the one asked for, doubled as often as the table's capacity and
// the CPU budget need. Any thread may call these, except where noted.
#pragma once

#include <stdint.h>

// Sets wire_header.sample_bytes from the control block and the budgets.
void sample_budget_update(void);

// Charges for a sample with this many frames.
void sample_budget_charge(unsigned frames);

// Charges for asking the kernel whether this many pages of a sample are resident.
void sample_budget_charge_pages(uint64_t pages);

// Compares the charges with the process's CPU time so far. For the thread that takes a tick.
void sample_budget_review(uint64_t cpu_ns);

void sample_budget_reset(void);
