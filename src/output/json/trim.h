// What a trim did, or would do, for scripts. malltrace-trim(1) lists the fields.
#pragma once

#include "inject/trim.h"
#include "output/json/fields.h"

// The caller frees the result, as json_write() does.
json_object *json_trim(const struct trim *trim);
