// Sorts a process's RSS by the kind of mapping that it is in.
#include "model/process/fill.h"
#include "wire/less.h"

static const struct {
    const char *name, *text;
} KINDS[] = {
#define X(id, name, text) {#name, text},
    MAPPING_KIND_TABLE(X)
#undef X
};

const char *mapping_kind_name(enum mapping_kind kind)
{
    return KINDS[kind].name;
}

const char *mapping_kind_text(enum mapping_kind kind)
{
    return KINDS[kind].text;
}

static const struct process_module *module_of(const struct process *process,
                                              const struct proc_mapping *mapping)
{
    for (guint i = 0; i < process->modules->len; i++) {
        const struct process_module *module =
            &g_array_index(process->modules, struct process_module, i);
        if (mapping->inode ? g_str_equal(module->path, mapping->path)
                           : module->bss_address == mapping->start)
            return module;
    }
    return NULL;
}

static bool is_shared_memory(const struct proc_mapping *mapping)
{
    static const char *const prefixes[] = {"/dev/shm/", "/dev/zero", "/SYSV",
                                           "/memfd:", "[anon_shmem"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(mapping->path, prefixes[i]))
            return true;
    return false;
}

static uint64_t heap_bytes_in(const struct glibc_heaps *heaps, const struct proc_mapping *mapping)
{
    uint64_t bytes = 0;
    for (guint i = 0; heaps && i < heaps->items->len; i++)
        bytes += glibc_heap_resident_bytes(&g_array_index(heaps->items, struct glibc_heap, i),
                                           mapping->start, mapping->end);
    return bytes;
}

static void take(struct model_layout *layout, enum mapping_kind kind, uint64_t *left, uint64_t most)
{
    uint64_t bytes = MIN(*left, most);
    layout->kind_bytes[kind] += bytes;
    *left -= bytes;
}

static void add_mapping(struct model *model, const struct glibc_heaps *heaps, guint index)
{
    struct model_layout *layout = model->layout;
    struct model_survey *survey = model->surveys.items;
    const GArray *mappings = model->inspected->mappings;
    const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, index);
    const struct process_module *module = module_of(model->inspected, mapping);
    uint64_t left = mapping->rss_bytes;
    survey->tick.rss_bytes += left;
    survey->smaps_lazy_free_bytes += mapping->lazy_free_bytes;
    survey->smaps_huge_bytes += mapping->huge_bytes;

    take(layout, is_shared_memory(mapping) ? MAPPING_SHARED : MAPPING_FILES, &left,
         wire_less(left, mapping->anonymous_bytes));
    if (module)
        take(layout, MAPPING_STATIC_DATA, &left,
             mapping->inode ? left : module->bss_resident_bytes);
    if (g_str_equal(mapping->path, "[heap]"))
        take(layout, MAPPING_BRK_HEAP, &left, left);
    take(layout, MAPPING_ARENA_HEAPS, &left, heap_bytes_in(heaps, mapping));
    take(layout, MAPPING_STACKS, &left, model->inspected->stack_bytes[index]);
    struct model_mapping rest = {mapping->start, mapping->end - mapping->start, left};
    g_array_append_val(layout->largest_anonymous, rest);
    take(layout, MAPPING_ANONYMOUS, &left, left);
}

static int by_size(gconstpointer a, gconstpointer b)
{
    uint64_t first = ((const struct model_mapping *)a)->resident_bytes;
    uint64_t second = ((const struct model_mapping *)b)->resident_bytes;
    return (first < second) - (first > second);
}

static void keep_largest(GArray *mappings, uint64_t rss_bytes)
{
    g_array_sort(mappings, by_size);
    guint kept = 0;
    while (kept < mappings->len &&
           g_array_index(mappings, struct model_mapping, kept).resident_bytes > rss_bytes / 20)
        kept++;
    g_array_set_size(mappings, kept);
}

static void fill_survey(struct model_survey *survey, const uint64_t bytes[MAPPING_KINDS])
{
    struct model_tick *tick = &survey->tick;
    tick->rss_file_bytes = bytes[MAPPING_FILES];
    tick->rss_shared_bytes = bytes[MAPPING_SHARED];
    tick->rss_anon_bytes = tick->rss_bytes - tick->rss_file_bytes - tick->rss_shared_bytes;
    survey->resident_bytes[WIRE_OWNER_STATIC] = bytes[MAPPING_STATIC_DATA];
    survey->resident_bytes[WIRE_OWNER_STACK] = bytes[MAPPING_STACKS];
}

void fill_mappings(struct model *model, const struct glibc_heaps *heaps)
{
    struct model_layout *layout = model->layout;
    layout->largest_anonymous = g_array_new(FALSE, FALSE, sizeof(struct model_mapping));
    for (guint i = 0; i < model->inspected->mappings->len; i++)
        add_mapping(model, heaps, i);
    keep_largest(layout->largest_anonymous, model->surveys.items->tick.rss_bytes);
    fill_survey(model->surveys.items, layout->kind_bytes);
}
