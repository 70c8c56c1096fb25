// Asserts the promises of trace/trace.h, in a build that has assertions.
#pragma once

#include "trace/trace.h"

void trace_assert_invariants(const struct trace *trace);
