#include "output/json/holders.h"

void json_holders(json_object *root, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    if (!model_has_live_bytes(model) || !model->sample_bytes ||
        analysis->window.to_ns < model->duration_ns) {
        json_put_null(root, "threads");
        json_put_null(root, "subsystems");
        return;
    }
    json_object *threads = json_put_array(root, "threads"),
                *subsystems = json_put_array(root, "subsystems");
    for (guint i = 0; i < analysis->holders.threads->len; i++) {
        const struct thread_holding *thread =
            &g_array_index(analysis->holders.threads, struct thread_holding, i);
        json_object *entry = json_put_object(threads, NULL);
        json_put_count(entry, "tid", thread->tid);
        json_put_text(entry, "name", thread->name);
        json_put_figure(entry, "live_bytes", thread->bytes);
    }
    for (guint i = 0; i < analysis->holders.subsystems->len; i++) {
        const struct holding *holding =
            &g_array_index(analysis->holders.subsystems, struct holding, i);
        json_object *entry = json_put_object(subsystems, NULL);
        json_put_text(entry, "name", holding->subsystem->name);
        json_put_text(entry, "function", holding->function);
        json_put_text(entry, "setting", holding->subsystem->setting);
        json_put_figure(entry, "live_bytes", holding->bytes);
        json_put_count_if(entry, "tid", holding->thread.tid, holding->thread.tid);
    }
}
