#include "trace/look.h"

#include <string.h>

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

struct trace_look *trace_look_read(GBytes *stored)
{
    struct trace_look *look = g_new0(struct trace_look, 1);
    if (g_bytes_get_size(stored) > 0)
        memcpy(look, g_bytes_get_data(stored, NULL), MIN(g_bytes_get_size(stored), sizeof *look));
    uint64_t *amounts = (uint64_t *)&look->amounts;
    for (size_t i = 0; i < sizeof look->amounts / sizeof *amounts; i++)
        amounts[i] = MIN(amounts[i], LOOK_MOST);
    look->sight = look->sight < LOOK_SIGHTS ? look->sight : LOOK_NOTHING;
    look->arena_count = MIN(look->arena_count, LOOK_ARENAS);
    look->mapping_count = MIN(look->mapping_count, LOOK_MAPPINGS);
    look->type_count = MIN(look->type_count, LOOK_TYPES);
    for (size_t i = 0; i < LOOK_TYPES; i++)
        TERMINATE(look->type_names[i]);
    TERMINATE(look->allocator);
    TERMINATE(look->beside);
    TERMINATE(look->blindness);
    return look;
}
