#include "output/json/untraced.h"

#include "output/json/diagnosis.h"

static void put_nulls(json_object *parent, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    for (GStrv name = each; *name; name++)
        json_put_null(parent, *name);
}

static void put_mappings(json_object *rss, const struct model_layout *layout)
{
    json_object *kinds = json_put_array(rss, "mappings");
    for (enum mapping_kind kind = 0; kind < MAPPING_KINDS; kind++) {
        json_object *row = json_put_object(kinds, NULL);
        json_put_text(row, "name", mapping_kind_name(kind));
        json_put_count(row, "bytes", layout->kind_bytes[kind]);
    }
    json_object *largest = json_put_array(rss, "largest_anonymous");
    for (guint i = 0; i < layout->largest_anonymous.count; i++) {
        const struct model_mapping *mapping = &layout->largest_anonymous.items[i];
        json_object *object = json_put_object(largest, NULL);
        json_put_count(object, "address", mapping->address);
        json_put_count(object, "mapped_bytes", mapping->mapped_bytes);
        json_put_count(object, "resident_bytes", mapping->resident_bytes);
    }
}

static void put_rss(json_object *rss, const struct model *model)
{
    const struct model_survey *survey = model->surveys.items;
    json_put_count(rss, "bytes", survey->tick.rss_bytes);
    json_put_count(rss, "virtual_bytes", survey->tick.vsz_bytes);
    json_put_count(rss, "swap_bytes", survey->smaps_swap_bytes);
    json_put_count(rss, "lazy_free_bytes", survey->smaps_lazy_free_bytes);
    json_put_count(rss, "huge_page_bytes", survey->smaps_huge_bytes);
    json_put_whole(rss, "least_free_bytes", model->layout->least_free_bytes.value);
    put_mappings(rss, model->layout);
}

static void put_arena(json_object *object, const struct model_arena *arena)
{
    json_put_bool(object, "main", arena->is_main);
    json_put_count(object, "address", arena->address);
    json_put_count(object, "heaps", arena->heaps);
    json_put_count(object, "mapped_bytes", arena->mapped_bytes);
    json_put_whole(object, "least_free_bytes", arena->least_free_bytes.value);
}

static void put_heap(json_object *heap, const struct model_walk *walk)
{
    json_put_count(heap, "mmap_threshold_bytes", walk->mmap_threshold_bytes);
    json_put_count(heap, "trim_threshold_bytes", walk->trim_threshold_bytes);
    json_put_bool(heap, "thresholds_move", walk->thresholds_move);
    json_put_count(heap, "fast_bin_bytes", walk->fast_bytes);
    json_put_count(heap, "mapped_blocks", walk->mapped_blocks);
    json_put_count(heap, "mapped_resident_bytes", walk->mapped_bytes);
    json_put_count(heap, "unread_bytes", walk->unread_bytes);
    json_put_count(heap, "missed_bytes", walk->missed_bytes);
}

static void put_types(json_object *types, const struct model_layout *layout)
{
    for (size_t i = 0; i < layout->types.count; i++) {
        const struct model_type *type = &layout->types.items[i];
        json_object *object = json_put_object(types, NULL);
        json_put_text(object, "name", type->name);
        json_put_count(object, "bytes", type->bytes);
        json_put_count(object, "objects", type->objects);
        json_put_count(object, "own_bytes", type->own_bytes);
    }
}

void json_untraced(json_object *root, const struct report *report)
{
    const struct model *model = report->model;
    json_object *process = json_object_object_get(root, "process");
    json_object *backend = json_object_object_get(root, "backend");
    json_put_bool(root, "traced", false);
    if (report->findings.count == 0 && !model_is_walked(model))
        put_nulls(root, "findings");
    put_nulls(process, "arguments threads_seen");
    put_nulls(json_object_object_get(root, "totals"),
              "lost_events ring_events overwritten_ring_events samples sample_bytes");
    json_put_count(process, "threads", model->ticks.items->threads);
    json_put_bool(backend, "built_in", model->backend.is_built_in);
    json_put_text(backend, "beside", model->backend.beside);
    put_rss(json_object_object_get(root, "rss"), model);
    for (size_t i = 0; i < report->analysis->arenas.count; i++)
        put_arena(json_object_array_get_idx(json_object_object_get(root, "arenas"), i),
                  &model->arenas.items[i]);
    json_put_bool(root, "arenas_are_heaps", model->layout->arenas_are_heaps);
    put_nulls(root, "heap types next_start");
    if (model_is_walked(model))
        put_heap(json_put_object(root, "heap"), &model->layout->walk);
    if (model->layout->has_types)
        put_types(json_put_array(root, "types"), model->layout);
    if (report->next_start)
        diagnosis_json(json_put_object(root, "next_start"), report->next_start);
}
