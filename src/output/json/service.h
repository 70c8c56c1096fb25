// A service's report for scripts. docs/services.md lists the fields.
#pragma once

#include "output/json/fields.h"
#include "report/service/service.h"

json_object *json_service(const struct service *service);
