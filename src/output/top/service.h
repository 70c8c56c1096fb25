// Lays out one frame of `top` for a whole service.
#pragma once

#include "report/service/service.h"

// `trouble` says why the figures are no longer fresh, or is NULL.
void top_service_draw(const struct service *service, bool paused, const char *trouble);
