#include "shim/base/lookup.h"

#include "shim/base/system.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { HIDDEN_VERSION = 0x8000 };

struct symbol_table {
    const Elf64_Sym *symbols;
    const char *strings;
    const Elf64_Half *versions;
    const uint32_t *gnu_hash;
};

const Elf64_Dyn *lookup_dynamic_entry(const struct link_map *object, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

// The loader relocates these entries, except in a read-only dynamic section such as the vDSO's.
static const void *table_at(const struct link_map *object, const Elf64_Dyn *entry)
{
    Elf64_Addr address = entry->d_un.d_ptr;
    return (const void *)(address < object->l_addr ? address + object->l_addr : address);
}

const void *lookup_dynamic_table(const struct link_map *object, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = lookup_dynamic_entry(object, tag);
    return entry ? table_at(object, entry) : NULL;
}

// In one pass, since a start-up looks for several hundred symbols.
static struct symbol_table symbol_table_of(const struct link_map *object)
{
    struct symbol_table table = {0};
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_SYMTAB)
            table.symbols = table_at(object, entry);
        else if (entry->d_tag == DT_STRTAB)
            table.strings = table_at(object, entry);
        else if (entry->d_tag == DT_VERSYM)
            table.versions = table_at(object, entry);
        else if (entry->d_tag == DT_GNU_HASH)
            table.gnu_hash = table_at(object, entry);
    return table;
}

// Not strcmp: a sanitizer wraps that, and its wrapper may allocate before malloc is bound.
static bool is_same_name(const char *one, const char *other)
{
    while (*one && *one == *other)
        one++, other++;
    return *one == *other;
}

// Keeps a definition of the name in *found, and returns whether it is the default version.
static bool consider(const struct symbol_table *table, uint32_t index, const char *name,
                     uint32_t *found)
{
    const Elf64_Sym *symbol = &table->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || !is_same_name(table->strings + symbol->st_name, name))
        return false;
    *found = index;
    return !(table->versions && table->versions[index] & HIDDEN_VERSION);
}

static uint32_t search_gnu_hash(const struct symbol_table *table, const char *name)
{
    const uint32_t *header = table->gnu_hash;
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;

    uint32_t bucket_count = header[0], first = header[1], filter_words = header[2];
    const uint32_t *buckets = header + 4 + 2 * (size_t)filter_words;
    const uint32_t *chain = buckets + bucket_count;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0, found = 0;
    for (; index && index >= first; index++) {
        if ((chain[index - first] | 1) == (hash | 1) && consider(table, index, name, &found))
            break;
        if (chain[index - first] & 1)
            break;
    }
    return found;
}

// For the rare object with only the old hash table, which at least gives the number of symbols.
static uint32_t search_all(const struct symbol_table *table, const uint32_t *header,
                           const char *name)
{
    uint32_t found = 0;
    for (uint32_t index = 1; header && index < header[1]; index++)
        if (consider(table, index, name, &found))
            break;
    return found;
}

struct symbol lookup_in(const struct link_map *object, const char *name)
{
    if (!object)
        return (struct symbol){0};
    struct symbol_table table = symbol_table_of(object);
    if (!table.symbols || !table.strings)
        return (struct symbol){0};
    uint32_t index = table.gnu_hash
                         ? search_gnu_hash(&table, name)
                         : search_all(&table, lookup_dynamic_table(object, DT_HASH), name);
    if (!index)
        return (struct symbol){0};

    const Elf64_Sym *symbol = &table.symbols[index];
    void *address = (void *)(object->l_addr + symbol->st_value);
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return (struct symbol){((void *(*)(unsigned long))address)(0), 0, object, symbol};
    return (struct symbol){address, symbol->st_size, object, symbol};
}

struct symbol lookup_from(const struct link_map *object, const char *name)
{
    struct symbol symbol = {0};
    for (; object && !symbol.address; object = object->l_next)
        symbol = lookup_in(object, name);
    return symbol;
}

const struct link_map *lookup_program(void)
{
    return _r_debug.r_map;
}

// A program that refers to _r_debug has a copy of it that the loader does not update.
const struct r_debug *lookup_loader_state(void)
{
    const Elf64_Dyn *entry = lookup_dynamic_entry(lookup_program(), DT_DEBUG);
    return entry && entry->d_un.d_ptr ? (const struct r_debug *)entry->d_un.d_ptr : &_r_debug;
}

// Found once, at start-up: before a late shim there are objects that another thread may close.
const struct link_map *lookup_shim(void)
{
    static const struct link_map *shim;
    for (const struct link_map *object = lookup_program(); object && !shim; object = object->l_next)
        if (object->l_ld == _DYNAMIC)
            shim = object;
    return shim;
}

const struct link_map *lookup_libc(void)
{
    return lookup_from(lookup_program(), "gnu_get_libc_version").object;
}

// A preloaded library comes before libc. One that another needs may not, but its constructor runs
// before libc has set `environ`. A program may have cleared that since, but links no shim.
bool lookup_shim_is_late(void)
{
    const struct link_map *shim = lookup_shim(), *object = lookup_libc();
    while (object && object != shim)
        object = object->l_next;
    return object && (environ || !lookup_is_linked(shim));
}

static bool needs(const struct link_map *object, const char *name)
{
    const char *strings = lookup_dynamic_table(object, DT_STRTAB);
    for (const Elf64_Dyn *entry = object->l_ld; strings && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strcmp(file_name_of(strings + entry->d_un.d_val), name) == 0)
            return true;
    return false;
}

bool lookup_is_linked(const struct link_map *library)
{
    const Elf64_Dyn *soname = lookup_dynamic_entry(library, DT_SONAME);
    const char *strings = lookup_dynamic_table(library, DT_STRTAB);
    const char *name = soname ? strings + soname->d_un.d_val : file_name_of(library->l_name);
    for (const struct link_map *object = lookup_program(); object; object = object->l_next)
        if (needs(object, name))
            return true;
    return false;
}

// A library's ELF header is at its load bias, unless it was linked for a fixed address.
const Elf64_Phdr *lookup_segments(const struct link_map *object, size_t *count)
{
    if (object == lookup_program()) {
        *count = getauxval(AT_PHNUM);
        return (const Elf64_Phdr *)getauxval(AT_PHDR);
    }
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)object->l_addr;
    bool is_header =
        header && system_can_read(object->l_addr) && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0;
    *count = is_header ? header->e_phnum : 0;
    return is_header ? (const Elf64_Phdr *)(object->l_addr + header->e_phoff) : NULL;
}

struct extent lookup_extent(const struct link_map *object, unsigned flags)
{
    struct extent extent = {0};
    size_t count = 0;
    const Elf64_Phdr *segments = object ? lookup_segments(object, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type != PT_LOAD || (segments[i].p_flags & flags) != flags)
            continue;
        uintptr_t start = object->l_addr + segments[i].p_vaddr;
        extent = (struct extent){extent.end ? extent.start : start, start + segments[i].p_memsz};
    }
    return extent;
}
