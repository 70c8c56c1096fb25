#include "symbols/module_list.h"

#include <inttypes.h>
#include <string.h>

const char *module_state_text(enum module_state state)
{
#define X(id, text) text,
    static const char *const texts[] = {MODULE_STATE_TABLE(X)};
#undef X
    return texts[state];
}

void module_list_init(struct module_list *list)
{
    *list = (struct module_list){
        .modules = g_array_new(false, false, sizeof(struct module)),
        .binaries =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)binary_close),
    };
}

void module_list_clear(struct module_list *list)
{
    g_array_unref(list->modules);
    g_hash_table_unref(list->binaries);
}

struct module *module_list_at(const struct module_list *list, size_t index)
{
    return index < list->modules->len ? &g_array_index(list->modules, struct module, index) : NULL;
}

static char *identity_of(const struct wire_module *module)
{
    if (module->build_id_bytes)
        return g_base64_encode(module->build_id,
                               MIN(module->build_id_bytes, sizeof module->build_id));
    return g_strdup_printf("%" PRIu64 " %" PRIu64 " %s", module->file_bytes, module->mtime_ns,
                           module->path);
}

struct module *module_list_open(struct module_list *list, size_t index)
{
    struct module *module = module_list_at(list, index);
    if (!module || module->opened)
        return module;
    module->opened = true;
    g_autofree char *identity = identity_of(&module->wire);
    module->binary = g_hash_table_lookup(list->binaries, identity);
    if (module->binary) {
        module->state = binary_state(module->binary);
        return module;
    }
    module->binary = binary_open(&module->wire, list->pid, &module->state);
    if (module->binary)
        g_hash_table_insert(list->binaries, g_steal_pointer(&identity), module->binary);
    return module;
}

bool module_list_leads_to(const struct module_list *list, const struct trace *trace)
{
    if (trace->modules.count < list->modules->len)
        return false;
    for (size_t i = 0; i < list->modules->len; i++) {
        if (memcmp(&module_list_at(list, i)->wire, &trace->modules.items[i],
                   sizeof(struct wire_module)) != 0)
            return false;
    }
    return true;
}

void module_list_extend(struct module_list *list, const struct trace *trace, GStringChunk *strings)
{
    for (size_t i = list->modules->len; i < trace->modules.count; i++) {
        struct module module = {.wire = trace->modules.items[i]};
        module.path = g_string_chunk_insert_const(strings, module.wire.path);
        g_array_append_val(list->modules, module);
    }
    list->pid = trace->pid;
}
