// A report on one screen of 80 by 24: as much as fits, chosen by how much it matters.
#pragma once

#include "report/report.h"
#include "report/service/service.h"

#include <stdio.h>

void text_brief(FILE *out, const struct report *report);
void text_service_brief(FILE *out, const struct service *service);
