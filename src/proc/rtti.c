#include "proc/rtti.h"

#include "symbols/type_name.h"

#include <fcntl.h>
#include <unistd.h>

// Each new pointer into a module takes a few reads, and a place in the table.
enum { MOST_POINTERS = 1 << 17, MOST_NAME_BYTES = 512 };

// A mapping of a module's file.
struct segment {
    uint64_t start, end, offset;
    const char *path; // by which the file opens, or NULL
};

struct rtti {
    struct resident_memory *memory;
    GArray *segments;
    GHashTable *types; // by pointer; NULL where there is none
    GStringChunk *names;
};

static const struct process_module *module_of(const struct process *process, const char *path)
{
    for (guint i = 0; i < process->modules->len; i++)
        if (g_str_equal(g_array_index(process->modules, struct process_module, i).path, path))
            return &g_array_index(process->modules, struct process_module, i);
    return NULL;
}

struct rtti *rtti_new(const struct process *process, struct resident_memory *memory)
{
    struct rtti *rtti = g_new(struct rtti, 1);
    *rtti = (struct rtti){memory, g_array_new(false, false, sizeof(struct segment)),
                          g_hash_table_new(NULL, NULL), g_string_chunk_new(4096)};
    for (guint i = 0; i < process->mappings->len; i++) {
        const struct proc_mapping *mapping =
            &g_array_index(process->mappings, struct proc_mapping, i);
        const struct process_module *module =
            mapping->inode ? module_of(process, mapping->path) : NULL;
        if (module)
            g_array_append_val(rtti->segments,
                               ((struct segment){mapping->start, mapping->end, mapping->offset,
                                                 module->binary ? module->binary->path : NULL}));
    }
    return rtti;
}

void rtti_free(struct rtti *rtti)
{
    g_array_unref(rtti->segments);
    g_hash_table_unref(rtti->types);
    g_string_chunk_free(rtti->names);
    g_free(rtti);
}

static int compare_with_segment(const void *address, const void *item)
{
    const struct segment *segment = item;
    uint64_t at = *(const uint64_t *)address;
    return (at >= segment->end) - (at < segment->start);
}

static const struct segment *segment_at(const struct rtti *rtti, uint64_t address)
{
    return bsearch(&address, rtti->segments->data, rtti->segments->len, sizeof(struct segment),
                   compare_with_segment);
}

// A page that the loader has relocated is the process's own. Any other is as in the file, and is
// read there, so that the process need not map it. Returns how much was read.
static size_t read_static(struct rtti *rtti, uint64_t address, void *to, size_t bytes)
{
    const struct segment *segment = segment_at(rtti, address);
    if (!segment)
        return 0;
    bytes = MIN(bytes, segment->end - address);
    if (resident_memory_read(rtti->memory, address, to, bytes))
        return bytes;
    int file = segment->path ? open(segment->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return 0;
    ssize_t got = pread(file, to, bytes, (off_t)(segment->offset + address - segment->start));
    close(file);
    return (size_t)MAX(got, 0);
}

static uint64_t word_at(struct rtti *rtti, uint64_t address)
{
    uint64_t word;
    return address % sizeof word == 0 &&
                   read_static(rtti, address, &word, sizeof word) == sizeof word
               ? word
               : UINT64_MAX;
}

// Before a virtual table stand the offset to the whole object, and its type_info. That has a table
// of its own, and then the name.
static char *read_name(struct rtti *rtti, uint64_t table)
{
    char mangled[MOST_NAME_BYTES + 1] = "";
    uint64_t info = word_at(rtti, table - 16) == 0 ? word_at(rtti, table - 8) : UINT64_MAX;
    if (!segment_at(rtti, word_at(rtti, info)) ||
        !read_static(rtti, word_at(rtti, info + 8), mangled, MOST_NAME_BYTES))
        return NULL;
    return type_name_of(mangled);
}

const char *rtti_type_of(struct rtti *rtti, uint64_t first_word)
{
    gpointer key = GSIZE_TO_POINTER(first_word), type = NULL;
    if (first_word % sizeof first_word || !segment_at(rtti, first_word) ||
        g_hash_table_lookup_extended(rtti->types, key, NULL, &type) ||
        g_hash_table_size(rtti->types) >= MOST_POINTERS)
        return type;
    g_autofree char *name = read_name(rtti, first_word);
    type = name ? g_string_chunk_insert_const(rtti->names, name) : NULL;
    g_hash_table_insert(rtti->types, key, type);
    return type;
}
