// Says which backend to choose, given results that are ranked. The lowest peak does not win if it
// is bought with a storm of madvise calls, or is no lower than the baseline's within the figures'
// noise. A prediction that is not trusted has no choice.
#pragma once

#include "replay/ranking.h"

// Sets `verdict` and `choice`, and each result's `storms`, with a remark.
void verdict_give(struct ranking *ranking);
