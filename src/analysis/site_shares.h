// What each site had alive at a survey. The survey lists only its largest sites, and the sum over
// all. The rest of that sum is shared out among the others, by how much each can have had.
#pragma once

#include "model/model.h"

// What one of this site's samples stands for beyond itself: 0 if every block is sampled.
double site_step_bytes(const struct model_site *site);

// How far the sites that are not listed were, on the whole, from the least towards the most that
// they can have had: from 0 to 1.
double site_shares_fullness(const struct model *model, const struct model_survey *survey);

struct figure site_share_of(const struct model *model, const struct model_survey *survey,
                            double fullness, size_t site);
