// Whether the OOM killer ended a process, by the kernel's log and by its cgroup's count.
#pragma once

#include "trace/trace.h"

// What was packed with the trace, or else what this machine knows, if it has not been restarted.
struct wire_oom_evidence oom_evidence_of(const struct trace *trace);
