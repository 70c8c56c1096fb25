// From a TRACE|PID operand to what a verb works on, in one call.
#pragma once

#include "collect/locate.h"
#include "model/open.h"

// model_open(), with a progress bar while it reads a full trace's events.
struct model *target_open(const char *operand, GError **error);
