// Bounds the size of `report --json` for a page. It thins the long series, keeps the largest
// callers and sites, and stores what the stacks repeat only once.
//
//      sites[].frames[]   indices into `shared`, of frames whose values are such indices too
//      smaller_sites      the `count` of sites that were left out, and their sums
#pragma once

#include "output/json/fields.h"

void abridge_report(json_object *root);
