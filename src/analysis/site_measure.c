#include "analysis/site_measure.h"

#define FIELD(name) offsetof(struct site_usage, name)

const struct site_measure site_measures[SITE_MEASURES] = {
    {"peak", "peak_live_bytes", FIELD(peak_live_bytes)},
    {"rss-peak", "bytes_at_rss_peak", FIELD(bytes_at_peak)},
    {"live", "live_bytes", FIELD(live_bytes)},
    {"allocated", "allocated_bytes", FIELD(allocated_bytes)},
};

const struct site_measure *site_measure_by_name(const char *name)
{
    for (size_t i = 0; i < SITE_MEASURES; i++) {
        if (g_str_equal(name, site_measures[i].name))
            return &site_measures[i];
    }
    return NULL;
}

struct figure site_measure_of(const struct site_measure *measure, const struct site_usage *usage)
{
    return G_STRUCT_MEMBER(struct figure, usage, measure->offset);
}
