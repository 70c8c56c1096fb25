// The steps of service_new(), in their order.
#pragma once

#include "report/service/service.h"

// Reports on the traced members, as many as there is time for.
void service_examine(struct service *service);

// Adds the findings that no process shows alone.
void service_compare(struct service *service);

// Fills in the doubts, the health and the sentences, from the merged findings.
void service_conclude(struct service *service);
