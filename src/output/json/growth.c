#include "output/json/growth.h"

#include "output/json/fields.h"

void json_growth(json_object *root, const struct analysis *analysis)
{
    static const char *const kinds[] = {"heap", "mappings", "stacks"};
    static const char *const states[] = {"unknown", "level", "rising", "growing"};
    static const char *const doubts[] = {NULL,    "slight",   "recurs", "slowing",
                                         "freed", "starting", "idle"};
    json_object *all = json_put_object(root, "growth");
    for (enum growth_kind kind = 0; kind < GROWTH_KINDS; kind++) {
        const struct growth *growth = &analysis->growth[kind];
        json_object *entry = json_put_object(all, kinds[kind]);
        json_put_text(entry, "state", states[growth->state]);
        json_put_text(entry, "doubt", doubts[growth->doubt]);
        json_put_count_if(entry, "duration_ns", growth->state != GROWTH_UNKNOWN,
                          growth->to_ns - growth->from_ns);
        json_put_figure(entry, "resident_bytes",
                        growth->state >= GROWTH_RISING ? growth->resident_bytes : NOT_OBSERVED);
    }
}
