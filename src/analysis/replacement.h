// Tells growth from replacement after an attach, where a cache that replaces its older blocks seems
// to grow by all that it holds. It replaces like with like, though, and the net change of each size
// class is exact.
#pragma once

#include "model/model.h"

// For each site, its live bytes from this time on, less what only took the place of older blocks.
// NULL if the trace began at no attach, or if these explain less than half of `rise_bytes`: the net
// changes run from the attach, so an earlier fall can hide a rise.
double *replacement_net_bytes_by_site(const struct model *model, uint64_t from_ns,
                                      double rise_bytes);
