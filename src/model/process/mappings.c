// Sorts a process's RSS by the kind of mapping that it is in.
#include "model/process/look.h"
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

// The heaps are in address order, as the mappings are, and `next` is the first that is still to
// come.
struct sorting {
    const struct process *process;
    const GArray *heaps;
    guint next;
    struct look_amounts *amounts;
    GArray *anonymous; // struct model_mapping
};

static uint64_t thread_heap_bytes_in(struct sorting *sorting, const struct proc_mapping *mapping)
{
    uint64_t bytes = 0;
    for (; sorting->next < sorting->heaps->len; sorting->next++) {
        const struct glibc_heap *heap =
            &g_array_index(sorting->heaps, struct glibc_heap, sorting->next);
        if (heap->start >= mapping->end)
            break;
        if (heap->start >= mapping->start && heap->arena != 0 && heap->arena != GLIBC_MAPPED)
            bytes += heap->resident_bytes;
    }
    return bytes;
}

static void take(struct look_amounts *amounts, enum mapping_kind kind, uint64_t *left,
                 uint64_t most)
{
    uint64_t bytes = MIN(*left, most);
    amounts->kind_bytes[kind] += bytes;
    *left -= bytes;
}

static void add_mapping(struct sorting *sorting, guint index)
{
    struct look_amounts *amounts = sorting->amounts;
    const GArray *mappings = sorting->process->mappings;
    const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, index);
    const struct process_module *module = module_of(sorting->process, mapping);
    uint64_t left = mapping->rss_bytes;
    amounts->lazy_free_bytes += mapping->lazy_free_bytes;
    amounts->huge_bytes += mapping->huge_bytes;

    take(amounts, is_shared_memory(mapping) ? MAPPING_SHARED : MAPPING_FILES, &left,
         wire_less(left, mapping->anonymous_bytes));
    if (module)
        take(amounts, MAPPING_STATIC_DATA, &left,
             mapping->inode ? left : module->bss_resident_bytes);
    if (g_str_equal(mapping->path, "[heap]"))
        take(amounts, MAPPING_BRK_HEAP, &left, left);
    take(amounts, MAPPING_ARENA_HEAPS, &left, thread_heap_bytes_in(sorting, mapping));
    take(amounts, MAPPING_STACKS, &left, sorting->process->stack_bytes[index]);
    struct model_mapping rest = {mapping->start, mapping->end - mapping->start, left};
    g_array_append_val(sorting->anonymous, rest);
    take(amounts, MAPPING_ANONYMOUS, &left, left);
}

static int by_size(gconstpointer a, gconstpointer b)
{
    uint64_t first = ((const struct model_mapping *)a)->resident_bytes;
    uint64_t second = ((const struct model_mapping *)b)->resident_bytes;
    return (first < second) - (first > second);
}

static void keep_largest(GArray *mappings, struct trace_look *look)
{
    uint64_t rss_bytes = 0;
    for (enum mapping_kind kind = 0; kind < MAPPING_KINDS; kind++)
        rss_bytes += look->amounts.kind_bytes[kind];
    g_array_sort(mappings, by_size);
    for (guint i = 0; i < MIN(mappings->len, LOOK_MAPPINGS); i++) {
        const struct model_mapping *mapping = &g_array_index(mappings, struct model_mapping, i);
        if (mapping->resident_bytes <= rss_bytes / LOOK_MAPPINGS)
            break;
        look->mapping_addresses[look->mapping_count++] = mapping->address;
        look->amounts.mappings[i] =
            (struct look_mapping){mapping->mapped_bytes, mapping->resident_bytes};
    }
}

void look_at_mappings(const struct process *process, const GArray *heaps, struct trace_look *look)
{
    g_autoptr(GArray) anonymous = g_array_new(FALSE, FALSE, sizeof(struct model_mapping));
    struct sorting sorting = {process, heaps, 0, &look->amounts, anonymous};
    for (guint i = 0; i < process->mappings->len; i++)
        add_mapping(&sorting, i);
    keep_largest(anonymous, look);
}
