// The JSON's `memory_limit`, of a process or a service.
#pragma once

#include "analysis/headroom.h"
#include "output/json/fields.h"

void json_memory_limit(json_object *root, const struct model_limits *limits,
                       const struct headroom *headroom);
