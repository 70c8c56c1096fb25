#include "shim/base/redirect.h"

#include "shim/base/lookup.h"
#include "shim/base/system.h"

#include <sys/mman.h>

static bool is_in_place;

bool redirect_is_in_place(void)
{
    return is_in_place;
}

// The pages stay executable throughout. A policy that forbids writable code, such as systemd's
// MemoryDenyWriteExecute, refuses the first step, when nothing has changed yet.
long redirect_code(const struct link_map *library, const struct redirection *list, size_t count)
{
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (size_t i = 0; i < count; i++) {
        struct symbol stub = lookup_in(library, list[i].name);
        if (stub.bytes < ARCH_JUMP_BYTES)
            return -ENOEXEC;
        start = (uintptr_t)stub.address < start ? (uintptr_t)stub.address : start;
        end =
            (uintptr_t)stub.address + stub.bytes > end ? (uintptr_t)stub.address + stub.bytes : end;
    }
    start = page_floor(start);
    long result = system_call(mprotect, start, end - start, PROT_READ | PROT_WRITE | PROT_EXEC);
    if (result < 0)
        return result;
    for (size_t i = 0; i < count; i++)
        arch_write_jump(lookup_in(library, list[i].name).address, list[i].target);
    system_call(mprotect, start, end - start, PROT_READ | PROT_EXEC);
    is_in_place = true;
    return 0;
}

static int protection_at(const struct link_map *library, uintptr_t address)
{
    size_t count;
    const Elf64_Phdr *segments = lookup_segments(library, &count);
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++)
        if (segment->p_type == PT_LOAD &&
            address - library->l_addr - segment->p_vaddr < segment->p_memsz)
            return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                   (segment->p_flags & PF_X ? PROT_EXEC : 0);
    return PROT_NONE;
}

// A value counts from the library's address, and wraps round for a target below it.
long redirect_symbols(const struct link_map *library, const struct redirection *list, size_t count)
{
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (size_t i = 0; i < count; i++) {
        const Elf64_Sym *entry = lookup_in(library, list[i].name).entry;
        if (!entry || ELF64_ST_TYPE(entry->st_info) != STT_FUNC)
            return -ENOEXEC;
        start = (uintptr_t)entry < start ? (uintptr_t)entry : start;
        end = (uintptr_t)(entry + 1) > end ? (uintptr_t)(entry + 1) : end;
    }
    int protection = protection_at(library, start);
    start = page_floor(start);
    long result =
        protection ? system_call(mprotect, start, end - start, protection | PROT_WRITE) : -ENOEXEC;
    if (result < 0)
        return result;
    for (size_t i = 0; i < count; i++)
        store_release(&((Elf64_Sym *)lookup_in(library, list[i].name).entry)->st_value,
                      (uintptr_t)list[i].target - library->l_addr);
    system_call(mprotect, start, end - start, protection);
    return 0;
}
