#include "inject/objects.h"

#include <elf.h>
#include <link.h>
#include <unistd.h>

// Far beyond any real program. They end a walk through damaged tables.
enum { MOST_OBJECTS = 4096, MOST_DYNAMIC_ENTRIES = 1024, MOST_CHAIN_LINKS = 4096 };
enum { VERSION_IS_HIDDEN = 0x8000 };

struct tables {
    const struct inject_target *target;
    uint64_t bias, symbols, names, versions, gnu_hash, old_hash;
};

#define READ(target, address, to) inject_read(target, address, to, sizeof *(to))

static struct tables read_tables(const struct inject_target *target,
                                 const struct inject_object *object)
{
    struct tables tables = {target, .bias = object->bias};
    Elf64_Dyn entry;
    for (int i = 0; i < MOST_DYNAMIC_ENTRIES; i++) {
        if (!READ(target, object->dynamic_address + i * sizeof entry, &entry) || !entry.d_tag)
            break;
        // The loader adds the bias in place, unless the section is read-only.
        uint64_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < object->bias ? object->bias : 0);
        if (entry.d_tag == DT_SYMTAB)
            tables.symbols = address;
        else if (entry.d_tag == DT_STRTAB)
            tables.names = address;
        else if (entry.d_tag == DT_VERSYM)
            tables.versions = address;
        else if (entry.d_tag == DT_GNU_HASH)
            tables.gnu_hash = address;
        else if (entry.d_tag == DT_HASH)
            tables.old_hash = address;
    }
    return tables;
}

static uint64_t address_if_named(const struct tables *tables, uint64_t index, const char *name)
{
    Elf64_Sym symbol;
    Elf64_Half version = 0;
    if (!READ(tables->target, tables->symbols + index * sizeof symbol, &symbol) ||
        (tables->versions &&
         !READ(tables->target, tables->versions + index * sizeof version, &version)))
        return 0;
    int type = ELF64_ST_TYPE(symbol.st_info);
    if (symbol.st_shndx == SHN_UNDEF || (version & VERSION_IS_HIDDEN) ||
        (type != STT_FUNC && type != STT_OBJECT))
        return 0;
    g_autofree char *found = inject_read_string(tables->target, tables->names + symbol.st_name);
    return g_strcmp0(found, name) == 0 ? tables->bias + symbol.st_value : 0;
}

static uint32_t word_at(const struct tables *tables, uint64_t array, uint64_t index)
{
    uint32_t word;
    return READ(tables->target, array + index * sizeof word, &word) ? word : 0;
}

static uint64_t by_gnu_hash(const struct tables *tables, const char *name)
{
    struct {
        uint32_t buckets, first_symbol, bloom_words, bloom_shift;
    } header;
    if (!READ(tables->target, tables->gnu_hash, &header) || !header.buckets)
        return 0;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    uint64_t buckets = tables->gnu_hash + sizeof header + header.bloom_words * sizeof(uint64_t);
    uint64_t chain = buckets + header.buckets * sizeof(uint32_t);
    uint64_t first = word_at(tables, buckets, hash % header.buckets);
    for (uint64_t index = first; first && index < first + MOST_CHAIN_LINKS; index++) {
        uint32_t link = word_at(tables, chain, index - header.first_symbol);
        uint64_t address = (link | 1) == (hash | 1) ? address_if_named(tables, index, name) : 0;
        if (address || (link & 1))
            return address;
    }
    return 0;
}

static uint64_t by_old_hash(const struct tables *tables, const char *name)
{
    enum { HEADER_WORDS = 2 };
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint64_t buckets = word_at(tables, tables->old_hash, 0), address = 0;
    uint32_t index = buckets ? word_at(tables, tables->old_hash, HEADER_WORDS + hash % buckets) : 0;
    for (int i = 0; index && !address && i < MOST_CHAIN_LINKS; i++) {
        address = address_if_named(tables, index, name);
        index = word_at(tables, tables->old_hash, HEADER_WORDS + buckets + index);
    }
    return address;
}

uint64_t inject_symbol(const struct inject_target *target, const struct inject_object *object,
                       const char *name)
{
    struct tables tables = read_tables(target, object);
    return tables.gnu_hash ? by_gnu_hash(&tables, name) : by_old_hash(&tables, name);
}

const struct inject_object *inject_definer(const struct inject_target *target,
                                           const struct inject_object *after, const char *name)
{
    const struct inject_object *objects = (const void *)target->objects->data;
    for (size_t i = after ? after - objects + 1 : 0; i < target->objects->len; i++)
        if (inject_symbol(target, &objects[i], name))
            return &objects[i];
    return NULL;
}

// When the loader was itself the command, the kernel took it for the program.
static uint64_t loader_address(pid_t pid)
{
    g_autofree char *path = proc_path(pid, "auxv"), *text = NULL;
    gsize bytes = 0;
    g_file_get_contents(path, &text, &bytes, NULL);
    const Elf64_auxv_t *entries = (const void *)text;
    uint64_t interpreter = 0, program = 0;
    for (size_t i = 0; i < bytes / sizeof *entries; i++)
        if (entries[i].a_type == AT_BASE)
            interpreter = entries[i].a_un.a_val;
        else if (entries[i].a_type == AT_PHDR)
            program = entries[i].a_un.a_val & -(uint64_t)getpagesize();
    return interpreter ? interpreter : program;
}

static uint64_t first_link(const struct inject_target *target)
{
    struct inject_object loader = {.bias = loader_address(target->pid)};
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    if (!READ(target, loader.bias, &header))
        return 0;
    for (int i = 0; i < header.e_phnum; i++)
        if (READ(target, loader.bias + header.e_phoff + i * sizeof segment, &segment) &&
            segment.p_type == PT_DYNAMIC)
            loader.dynamic_address = loader.bias + segment.p_vaddr;
    struct r_debug debug;
    return READ(target, inject_symbol(target, &loader, "_r_debug"), &debug) ? (uint64_t)debug.r_map
                                                                            : 0;
}

static void clear_object(void *object)
{
    g_free(((struct inject_object *)object)->path);
}

GArray *objects_read(const struct inject_target *target)
{
    GArray *objects = g_array_new(false, false, sizeof(struct inject_object));
    g_array_set_clear_func(objects, clear_object);
    struct link_map link;
    for (uint64_t at = first_link(target); objects->len < MOST_OBJECTS && READ(target, at, &link);
         at = (uint64_t)link.l_next) {
        char *path = inject_read_string(target, (uint64_t)link.l_name);
        struct inject_object object = {path ? path : g_strdup(""), link.l_addr,
                                       (uint64_t)link.l_ld};
        g_array_append_val(objects, object);
    }
    return objects;
}
