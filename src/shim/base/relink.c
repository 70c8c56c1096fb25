#include "shim/base/relink.h"

#include "shim/base/lookup.h"
#include "shim/base/system.h"

#include <sys/mman.h>

struct pass {
    const struct relink *list;
    size_t count;
    uintptr_t readable_page; // the latest that was asked about
    long result;
};

// The pages that the loader made read-only once it had relocated them.
static struct extent sealed_pages(const struct link_map *object)
{
    size_t count;
    const Elf64_Phdr *segments = lookup_segments(object, &count);
    for (size_t i = 0; i < count; i++) {
        uintptr_t start = object->l_addr + segments[i].p_vaddr;
        if (segments[i].p_type == PT_GNU_RELRO)
            return (struct extent){page_floor(start), page_floor(start + segments[i].p_memsz)};
    }
    return (struct extent){0};
}

// The program may be storing a pointer of its own there. If it has made its own data read-only,
// that is left alone.
static long replace(const struct link_map *object, const void **word, const struct relink *change)
{
    uintptr_t page = page_floor((uintptr_t)word);
    bool is_sealed = !system_can_write((uintptr_t)word);
    if (is_sealed && !extent_holds(sealed_pages(object), page))
        return 0;
    long result = is_sealed ? system_call(mprotect, page, page_bytes, PROT_READ | PROT_WRITE) : 0;
    if (result < 0)
        return result;
    const void *expected = change->from;
    compare_and_swap(word, &expected, change->to);
    return is_sealed ? system_call(mprotect, page, page_bytes, PROT_READ) : 0;
}

static bool can_read(struct pass *pass, uintptr_t address)
{
    if (page_floor(address) != pass->readable_page && !system_can_read(address))
        return false;
    pass->readable_page = page_floor(address);
    return true;
}

static const char *name_of(const struct link_map *object, const Elf64_Rela *relocation)
{
    const Elf64_Sym *symbols = lookup_dynamic_table(object, DT_SYMTAB);
    const char *names = lookup_dynamic_table(object, DT_STRTAB);
    return names + symbols[ELF64_R_SYM(relocation->r_info)].st_name;
}

// The value is compared first, which leaves most pages of the symbol table untouched.
static void relink_word(struct pass *pass, const struct link_map *object,
                        const Elf64_Rela *relocation)
{
    uintptr_t address = object->l_addr + relocation->r_offset;
    if (!ELF64_R_SYM(relocation->r_info) || relocation->r_addend || address % sizeof(void *) ||
        !can_read(pass, address))
        return;
    const void *value = load_relaxed((const void **)address);
    for (const struct relink *change = pass->list; change < pass->list + pass->count; change++)
        if (change->from == value && !strcmp(change->name, name_of(object, relocation))) {
            long result = replace(object, (const void **)address, change);
            pass->result = pass->result ? pass->result : result;
            return;
        }
}

static size_t number_at(const struct link_map *object, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = lookup_dynamic_entry(object, tag);
    return entry ? entry->d_un.d_val : 0;
}

static void relink_table(struct pass *pass, const struct link_map *object, Elf64_Sxword table_tag,
                         size_t first, size_t bytes)
{
    const Elf64_Rela *table = lookup_dynamic_table(object, table_tag);
    for (size_t i = first; table && i < bytes / sizeof *table; i++)
        relink_word(pass, object, &table[i]);
}

// The relocations that name no symbol come first, and are most of them.
long relink_objects(const struct relink *list, size_t count)
{
    struct pass pass = {list, count, 0, 0};
    for (const struct link_map *object = lookup_program(); object; object = object->l_next) {
        relink_table(&pass, object, DT_RELA, number_at(object, DT_RELACOUNT),
                     number_at(object, DT_RELASZ));
        relink_table(&pass, object, DT_JMPREL, 0, number_at(object, DT_PLTRELSZ));
    }
    return pass.result;
}
