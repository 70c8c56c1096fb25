// A service's report for a terminal: the answer, what to do, then its processes.
#pragma once

#include "report/service/service.h"

#include <stdio.h>

// `most` bounds the table of processes.
void text_service(FILE *out, const struct service *service, size_t most);
