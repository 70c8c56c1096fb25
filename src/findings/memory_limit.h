// The part of the rule memory-limit that also serves a whole service.
#pragma once

#include "analysis/headroom.h"
#include "findings/finding.h"

// Whether something that runs, and takes `own_bytes` under this limit, is near it or will soon be.
// If so, fills in the finding. `grows` says that it keeps allocating, as a pool that warms up does
// not.
bool memory_limit_is_near(struct finding *finding, const struct model_limits *limits,
                          const struct headroom *headroom, double own_bytes, bool grows);
