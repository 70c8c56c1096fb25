#include "output/untraced/first_look.h"

#include "analysis/ledger.h"
#include "output/json/diagnosis.h"

static void put_nulls(json_object *parent, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    for (GStrv name = each; *name; name++)
        json_put_null(parent, *name);
}

static void put_process(json_object *root, const struct process *process)
{
    json_object *object = json_put_object(root, "process");
    json_put_count(object, "pid", (uint64_t)process->pid);
    json_put_text(object, "name", process->status.name);
    json_put_text(object, "state", "running");
    json_put_text(object, "executable", process->program->path);
    json_put_count(object, "duration_ns", process->age_ns);
    json_put_count(object, "threads", process->status.threads);
}

static void put_backend(json_object *root, const struct allocator_in_use *allocator)
{
    json_object *object = json_put_object(root, "backend");
    json_put_text(object, "name", allocator->name);
    json_put_text(object, "path", allocator->path);
    json_put_bool(object, "built_in", allocator->is_built_in);
    json_put_text(object, "beside", allocator->beside);
}

static void put_row(json_object *rows, const char *name, double bytes)
{
    json_object *row = json_put_object(rows, NULL);
    json_put_text(row, "name", name);
    json_put_whole(row, "bytes", bytes);
}

static void put_rss(json_object *root, const struct first_look *look)
{
    json_object *rss = json_put_object(root, "rss");
    json_put_count(rss, "bytes", look->rss_bytes);
    json_put_count(rss, "peak_bytes", look->peak_rss_bytes);
    json_put_count(rss, "virtual_bytes", look->process->status.vsz_bytes);
    json_put_count(rss, "swap_bytes", look->process->status.swap_bytes);
    json_put_count(rss, "lazy_free_bytes", look->lazy_free_bytes);
    json_put_count(rss, "huge_page_bytes", look->huge_page_bytes);
    json_put_whole(rss, "least_free_bytes", look->least_free_bytes.value);
    json_put_count(rss, "ledger_rss_bytes", look->rss_bytes);
    json_object *ledger = json_put_array(rss, "ledger");
#define X(id, name, text) put_row(ledger, #name, look->ledger[LEDGER_##id].value);
    LEDGER_ROW_TABLE(X)
#undef X
    json_object *kinds = json_put_array(rss, "mappings");
    for (enum mapping_kind kind = 0; kind < MAPPING_KINDS; kind++)
        put_row(kinds, mapping_kind_name(kind), (double)look->kind_bytes[kind]);

    json_object *largest = json_put_array(rss, "largest_anonymous");
    for (guint i = 0; i < look->largest_anonymous->len; i++) {
        const struct mapping_look *mapping =
            &g_array_index(look->largest_anonymous, struct mapping_look, i);
        json_object *object = json_put_object(largest, NULL);
        json_put_count(object, "address", mapping->address);
        json_put_count(object, "mapped_bytes", mapping->mapped_bytes);
        json_put_count(object, "resident_bytes", mapping->resident_bytes);
    }
}

static void put_arenas(json_object *root, const struct first_look *look)
{
    json_object *arenas = json_put_array(root, "arenas");
    for (guint i = 0; i < look->arenas->len; i++) {
        const struct arena_look *arena = &g_array_index(look->arenas, struct arena_look, i);
        json_object *object = json_put_object(arenas, NULL);
        put_nulls(object, "live_bytes peak_live_bytes");
        json_put_count(object, "resident_bytes", arena->resident_bytes);
        json_put_whole(object, "threads", arena->threads.value);
        json_put_bool(object, "main", arena->is_main);
        json_put_count(object, "address", arena->address);
        json_put_count(object, "heaps", arena->heaps);
        json_put_count(object, "mapped_bytes", arena->mapped_bytes);
        json_put_whole(object, "least_free_bytes", arena->least_free_bytes.value);
    }
    json_put_bool(root, "arenas_are_heaps", look->arenas_are_heaps);
}

json_object *first_look_json(const struct first_look *look, const struct diagnosis *next_start)
{
    json_object *root = json_object_new_object();
    json_put_count(root, "schema", 1);
    json_put_bool(root, "traced", false);
    put_process(root, look->process);
    put_backend(root, &look->allocator);
    put_nulls(json_put_object(root, "totals"),
              "allocations frees requested_bytes live_bytes peak_live_bytes lost_events");
    put_nulls(json_put_object(root, "madvise"), "calls bytes ns readvised_bytes by_advice");
    put_nulls(root, "size_classes lifetimes sites findings");
    put_rss(root, look);
    put_arenas(root, look);
    diagnosis_json(json_put_object(root, "next_start"), next_start);
    return root;
}
