#include "model/model.h"

#include "proc/process.h"
#include "trace/file.h"

static void clear_blind_spot(void *spot)
{
    g_free(((struct blind_spot *)spot)->reason);
}

GArray *blind_spots_new(void)
{
    GArray *spots = g_array_new(false, false, sizeof(struct blind_spot));
    g_array_set_clear_func(spots, clear_blind_spot);
    return spots;
}

void blind_spots_add(GArray *spots, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct blind_spot spot = {name, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(spots, spot);
}

struct model *model_new(void)
{
    struct model *model = g_new0(struct model, 1);
    model->blind_spots = blind_spots_new();
    return model;
}

static void clear_items(struct model *model)
{
    for (size_t i = 0; i < model->threads.count; i++)
        g_free(model->threads.items[i].name);
    for (size_t i = 0; i < model->marks.count; i++)
        g_free(model->marks.items[i].label);
    for (size_t i = 0; i < model->modules.count; i++) {
        g_free(model->modules.items[i].path);
        g_free(model->modules.items[i].build_id);
    }
    for (size_t i = 0; i < model->surveys.count; i++) {
        g_free(model->surveys.items[i].live_sites.items);
        g_free(model->surveys.items[i].pinning_sites.items);
        g_free(model->surveys.items[i].mappings.items);
        g_free(model->surveys.items[i].arenas.items);
    }
}

static void free_layout(struct model_layout *layout)
{
    g_free(layout->largest_anonymous.items);
    g_free(layout->types.items);
    g_free(layout->source);
    g_free(layout);
}

void model_free(struct model *model)
{
    if (!model)
        return;
    clear_items(model);
    g_clear_pointer(&model->layout, free_layout);
    void *owned[] = {model->path,          model->process.name,    model->process.executable,
                     model->backend.name,  model->backend.version, model->backend.path,
                     model->threads.items, model->ticks.items,     model->surveys.items,
                     model->marks.items,   model->releases.items,  model->arenas.items,
                     model->modules.items, model->sites.items,     model->samples.items,
                     model->history.error, model->process.host};
    for (size_t i = 0; i < G_N_ELEMENTS(owned); i++)
        g_free(owned[i]);
    g_strfreev(model->process.arguments);
    g_strfreev(model->process.settings);
    model_limits_clear(&model->limits);
    g_array_unref(model->blind_spots);
    g_clear_pointer(&model->symbols, symbols_free);
    g_clear_pointer(&model->inspected, process_free);
    trace_file_close(model->file);
    g_free(model);
}
