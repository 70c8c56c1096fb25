// A service's report as one page that works offline.
#pragma once

#include "report/service/service.h"

#include <stdio.h>

void html_service_write(FILE *out, const struct service *service);
