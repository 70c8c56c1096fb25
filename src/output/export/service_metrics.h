// A service as Prometheus metrics. No series names a pid, so short-lived processes add none.
#pragma once

#include "report/service/service.h"

struct service_metrics {
    const char *name, *selection;  // the labels, which stay as they were at the first look
    const struct service *service; // NULL once it has no process
};

// As exposition_write_file() does.
bool service_metrics_write_file(const struct service_metrics *metrics, const char *path,
                                GError **error);
