// glibc cuts an aligned block out of a chunk that is larger by the alignment, and frees the scraps.
// Once small blocks have taken those, the block's place is too short for the next such request.
#pragma once

#include "findings/finding.h"

// For a finding whose stake is free memory in a heap that is larger than was ever needed. If
// aligned blocks account for it, words the finding, adds the cures and returns true.
bool aligned_holes_explain(struct finding *finding, const struct analysis *analysis,
                           const struct causes *causes);
