#include "shim/base/imports.h"

#include "shim/base/lookup.h"
#include "shim/base/system.h"

#include <sys/auxv.h>
#include <sys/mman.h>

// libc's own definition of the function that a slot should hold, if the slot holds another.
static void *better_target(const struct link_map *shim, const struct link_map *libc,
                           const Elf64_Rela *relocation)
{
    const Elf64_Sym *symbols = lookup_dynamic_table(shim, DT_SYMTAB);
    const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
    if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return NULL;
    struct extent libc_code = {libc->l_addr, (uintptr_t)libc->l_ld};
    if (extent_holds(libc_code, *(const uintptr_t *)(shim->l_addr + relocation->r_offset)))
        return NULL;
    const char *names = lookup_dynamic_table(shim, DT_STRTAB);
    return lookup_in(libc, names + symbol->st_name).address;
}

// Returns whether it has made a page writable.
static bool bind_table(Elf64_Sxword table_tag, Elf64_Sxword bytes_tag)
{
    const struct link_map *shim = lookup_shim(), *libc = lookup_libc();
    const Elf64_Rela *table = lookup_dynamic_table(shim, table_tag);
    size_t count = table ? lookup_dynamic_entry(shim, bytes_tag)->d_un.d_val / sizeof *table : 0;
    bool has_written = false;
    for (size_t i = 0; i < count; i++) {
        void *target = better_target(shim, libc, &table[i]);
        uintptr_t slot = shim->l_addr + table[i].r_offset;
        if (target &&
            !system_call(mprotect, page_floor(slot), page_bytes, PROT_READ | PROT_WRITE)) {
            *(void **)slot = target;
            has_written = true;
        }
    }
    return has_written;
}

// As the loader did. Apart, since the compiler may load an import at any time in a function.
__attribute__((noinline)) static void protect_relocations(void)
{
    const struct link_map *shim = lookup_shim();
    size_t count;
    const Elf64_Phdr *segments = lookup_segments(shim, &count);
    for (size_t i = 0; i < count; i++) {
        uintptr_t start = shim->l_addr + segments[i].p_vaddr, end = start + segments[i].p_memsz;
        if (segments[i].p_type == PT_GNU_RELRO)
            system_call(mprotect, page_floor(start), page_floor(end) - page_floor(start),
                        PROT_READ);
    }
}

void imports_bind(void)
{
    __typeof__(getauxval) *ask = lookup_in(lookup_libc(), "getauxval").address;
    page_bytes = ask(AT_PAGESZ);
    bool has_written = bind_table(DT_RELA, DT_RELASZ);
    has_written |= bind_table(DT_JMPREL, DT_PLTRELSZ);
    if (has_written)
        protect_relocations();
}
