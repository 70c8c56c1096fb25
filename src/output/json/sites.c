#include "output/json/sites.h"

#include "analysis/callers.h"
#include "analysis/mappings.h"

static void put_usage(json_object *object, const struct site_usage *usage)
{
    json_put_figure(object, "allocated_bytes", usage->allocated_bytes);
    json_put_figure(object, "live_bytes", usage->live_bytes);
    json_put_figure(object, "peak_live_bytes", usage->peak_live_bytes);
    json_put_figure(object, "bytes_at_rss_peak", usage->bytes_at_peak);
    json_put_figure(object, "bytes_at_window_start", usage->bytes_at_start);
    json_put_figure(object, "bytes_at_window_end", usage->bytes_at_end);
    json_put_whole(object, "allocated_blocks", usage->allocated_blocks);
    json_put_whole(object, "live_blocks", usage->live_blocks);
    json_put_whole(object, "requested_bytes", usage->requested_bytes);
    json_put_count(object, "min_requested_bytes", usage->min_requested_bytes);
    json_put_count(object, "max_requested_bytes", usage->max_requested_bytes);
    json_put_real(object, "freed_by_another_thread_share",
                  usage->freed_elsewhere_bytes / usage->freed_bytes);
    json_put_count(object, "samples", usage->samples);
    json_object *lifetimes = json_put_array(object, "lifetimes");
    for (unsigned decade = 0; decade < WIRE_LIFETIME_DECADES; decade++) {
        if (usage->freed_blocks[decade] == 0)
            continue;
        json_object *entry = json_put_object(lifetimes, NULL);
        json_put_count(entry, "max_ns", wire_lifetime_max_ns(2 * decade));
        json_put_whole(entry, "blocks", usage->freed_blocks[decade]);
    }
}

static void put_callers(json_object *root, const struct sites *sites)
{
    json_object *array = json_put_array(root, "callers");
    for (size_t i = 0; i < sites->caller_count; i++) {
        const struct caller *caller = &sites->callers[i];
        json_object *entry = json_put_object(array, NULL);
        json_put_text(entry, "name", caller->label);
        json_put_text(entry, "through", caller->through);
        json_object *via = json_put_array(entry, "via");
        for (size_t j = 0; j < caller->route_count; j++)
            if (caller->routes[j].label)
                json_put_text(via, NULL, caller->routes[j].label);
        put_usage(entry, &caller->usage);
    }
}

static unsigned hash_symbol(const void *key)
{
    return g_int64_hash(&((const struct symbol *)key)->frame);
}

static gboolean is_same_symbol(const void *a, const void *b)
{
    const struct symbol *first = a, *second = b;
    return first->frame == second->frame && first->function == second->function &&
           first->file == second->file && first->line == second->line &&
           first->inlined == second->inlined;
}

// Stacks share most of their frames, and an object costs json-c nearly a kilobyte.
static void put_frame(json_object *frames, GHashTable *made, const struct symbol *symbol)
{
    json_object *frame = g_hash_table_lookup(made, symbol);
    if (frame) {
        json_object_array_add(frames, json_object_get(frame));
        return;
    }
    frame = json_put_object(frames, NULL);
    json_put_text(frame, "label", symbol->label);
    json_put_text(frame, "function", symbol->function);
    json_put_text(frame, "file", symbol->file);
    json_put_count_if(frame, "line", symbol->line > 0, symbol->line);
    json_put_text(frame, "module", symbol->module);
    json_put_count(frame, "address", wire_frame_address(symbol->frame));
    json_put_bool(frame, "inlined", symbol->inlined);
    g_hash_table_insert(made, (void *)symbol, frame);
}

static void put_stack(json_object *entry, GHashTable *made, const struct model *model, size_t site)
{
    json_put_bool(entry, "cut_short", model->sites.items[site].cut_short);
    json_object *frames = json_put_array(entry, "frames");
    struct symbol_list stack = symbols_of_site(model->symbols, site);
    for (size_t i = 0; i < stack.count; i++)
        put_frame(frames, made, &stack.items[i]);
}

static void put_mappings(json_object *root, const char *name, GHashTable *made,
                         const struct model *model, const struct ledger *ledger)
{
    if (!ledger || !ledger->survey->has_mappings) {
        json_put_null(root, name);
        return;
    }
    json_object *array = json_put_array(root, name);
    g_autoptr(GArray) mappings = mappings_at(ledger);
    for (unsigned i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        json_object *entry = json_put_object(array, NULL);
        json_put_text(entry, "caller", callers_attribute_kernel_call(model, mapping->site).caller);
        json_put_text(entry, "kind", wire_mapping_kind_name(mapping->kind));
        json_put_figure(entry, "resident_bytes", mapping->resident_bytes);
        json_put_whole(entry, "mapped_bytes", mapping->mapped_bytes);
        json_put_whole(entry, "ranges", mapping->ranges);
        put_stack(entry, made, model, mapping->site);
    }
}

void json_sites(json_object *root, const struct analysis *analysis)
{
    g_autoptr(GHashTable) made = g_hash_table_new(hash_symbol, is_same_symbol);
    put_mappings(root, "mappings", made, analysis->model, analysis->end);
    put_mappings(root, "mappings_at_peak", made, analysis->model, analysis->peak);
    if (!analysis->totals.observed ||
        (analysis->sites.count == 0 && !analysis->model->sample_bytes)) {
        json_put_null(root, "callers");
        json_put_null(root, "sites");
        return;
    }
    put_callers(root, &analysis->sites);
    json_object *array = json_put_array(root, "sites");
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct site *site = &analysis->sites.items[i];
        json_object *entry = json_put_object(array, NULL);
        json_put_text(entry, "caller", site->caller ? site->caller->label : NULL);
        put_usage(entry, &site->usage);
        put_stack(entry, made, analysis->model, site->index);
    }
}
