// The result of replay or compare as JSON. `results` holds the backends that were asked for, in
// that order; a replay's recorded backend is also under `recorded`.
#pragma once

#include "replay/ranking.h"

#include <json.h>

json_object *json_ranking(const struct ranking *ranking);
