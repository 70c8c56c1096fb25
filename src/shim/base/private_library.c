#include "shim/base/private_library.h"

#include "shim/base/system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

// Relative relocations in packed form, which <elf.h> names only from glibc 2.36 on.
enum { PACKED_BYTES_TAG = 35, PACKED_TABLE_TAG = 36 };

// A linker puts the program headers right after the ELF header, and makes about a dozen.
struct headers {
    Elf64_Ehdr file;
    Elf64_Phdr segments[24];
};

static long descriptor = -1;
static struct stat opened;

// Another thread may close the descriptor, and be given its number for a file of its own.
static bool is_still_open(void)
{
    struct stat now = {0};
    return descriptor >= 0 && system_call(fstat, descriptor, &now) == 0 &&
           now.st_dev == opened.st_dev && now.st_ino == opened.st_ino;
}

static void close_file(void)
{
    if (is_still_open())
        system_call(close, descriptor);
    descriptor = -1;
}

static long open_file(const char *path, uid_t owner)
{
    long result = system_call(newfstatat, AT_FDCWD, path, &opened, 0);
    if (result < 0)
        return result;
    if (!S_ISREG(opened.st_mode))
        return -ENOEXEC;
    if (owner != ANY_OWNER && opened.st_uid != 0 && opened.st_uid != owner)
        return -EPERM;
    descriptor = system_call(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return descriptor < 0 ? descriptor : is_still_open() ? 0 : -EBADF;
}

// The bytes of address space that the library takes, or 0 if it is not a whole one for this
// machine.
static size_t measure(const struct headers *headers)
{
    const Elf64_Ehdr *file = &headers->file;
    if (memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 || file->e_type != ET_DYN ||
        file->e_machine != ARCH_MACHINE || file->e_phoff != sizeof *file ||
        file->e_phnum > LENGTH_OF(headers->segments))
        return 0;
    size_t end = 0;
    for (const Elf64_Phdr *each = headers->segments; each < headers->segments + file->e_phnum;
         each++) {
        if (each->p_type != PT_LOAD)
            continue;
        if (each->p_vaddr < end || each->p_offset + each->p_filesz > (uint64_t)opened.st_size ||
            each->p_filesz > each->p_memsz ||
            (each->p_filesz < each->p_memsz && !(each->p_flags & PF_W)))
            return 0;
        end = each->p_vaddr + each->p_memsz;
    }
    return page_ceiling(end);
}

static long map_segment(const Elf64_Phdr *segment, uintptr_t base)
{
    uintptr_t start = page_floor(base + segment->p_vaddr);
    uintptr_t file_end = base + segment->p_vaddr + segment->p_filesz;
    int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    long result = system_call(mmap, start, file_end - start, protection, MAP_PRIVATE | MAP_FIXED,
                              descriptor, page_floor(segment->p_offset));
    if (system_failed(result) || !is_still_open())
        return system_failed(result) ? result : -EBADF;
    if (segment->p_memsz > segment->p_filesz)
        memset((void *)file_end, 0, page_ceiling(file_end) - file_end);
    return 0;
}

static long map_segments(const struct headers *headers, struct link_map *library)
{
    long result = 0;
    for (size_t i = 0; i < headers->file.e_phnum && result == 0; i++) {
        const Elf64_Phdr *segment = &headers->segments[i];
        if (segment->p_type == PT_LOAD)
            result = map_segment(segment, library->l_addr);
        else if (segment->p_type == PT_DYNAMIC)
            library->l_ld = (Elf64_Dyn *)(library->l_addr + segment->p_vaddr);
    }
    bool is_plain = result == 0 && library->l_ld && !lookup_dynamic_entry(library, DT_TEXTREL);
    return result < 0 ? result : is_plain ? 0 : -ENOEXEC;
}

static size_t table_bytes(const struct link_map *library, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = lookup_dynamic_entry(library, tag);
    return entry ? entry->d_un.d_val : 0;
}

// An even entry is the address of a word to relocate. An odd one has a bit for each of the next 63.
static void relocate_packed(const struct link_map *library)
{
    const uint64_t *table = lookup_dynamic_table(library, PACKED_TABLE_TAG);
    uintptr_t next = 0;
    for (size_t i = 0; i < table_bytes(library, PACKED_BYTES_TAG) / sizeof *table; i++) {
        bool is_bitmap = table[i] & 1;
        uintptr_t *words = (uintptr_t *)(library->l_addr + (is_bitmap ? next : table[i]));
        for (uint64_t bits = is_bitmap ? table[i] >> 1 : 1; bits; bits &= bits - 1)
            words[__builtin_ctzll(bits)] += library->l_addr;
        next = (uintptr_t)(words + (is_bitmap ? 63 : 1)) - library->l_addr;
    }
}

static bool is_among(unsigned type, const unsigned *types)
{
    while (*types && *types != type)
        types++;
    return *types != 0;
}

static bool relocate_one(const struct link_map *library, const Elf64_Rela *relocation,
                         import_finder *find_import)
{
    unsigned type = ELF64_R_TYPE(relocation->r_info);
    if (!is_among(type, (const unsigned[]){ARCH_RELATIVE_RELOCATION, ARCH_SYMBOL_RELOCATIONS, 0}))
        return !type || is_among(type, (const unsigned[]){ARCH_TLS_RELOCATIONS, 0});
    const Elf64_Sym *symbols = lookup_dynamic_table(library, DT_SYMTAB);
    const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
    const char *names = lookup_dynamic_table(library, DT_STRTAB);
    bool is_weak = ELF64_ST_BIND(symbol->st_info) == STB_WEAK;
    uintptr_t value = library->l_addr + symbol->st_value;
    if (type != ARCH_RELATIVE_RELOCATION && symbol->st_shndx == SHN_UNDEF)
        value = (uintptr_t)find_import(names + symbol->st_name,
                                       ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT, is_weak);
    *(uintptr_t *)(library->l_addr + relocation->r_offset) = value + relocation->r_addend;
    return value || is_weak;
}

static bool relocate(const struct link_map *library, Elf64_Sxword table_tag, Elf64_Sxword bytes_tag,
                     import_finder *find_import)
{
    const Elf64_Rela *table = lookup_dynamic_table(library, table_tag);
    for (size_t i = 0; i < table_bytes(library, bytes_tag) / sizeof *table; i++)
        if (!relocate_one(library, &table[i], find_import))
            return false;
    return true;
}

static long link_library(const struct link_map *library, import_finder *find_import)
{
    relocate_packed(library);
    bool is_linked = relocate(library, DT_RELA, DT_RELASZ, find_import) &&
                     relocate(library, DT_JMPREL, DT_PLTRELSZ, find_import);
    return is_linked ? 0 : -ENOEXEC;
}

// The segments go over one anonymous mapping, and what is left of that is their zeroed data.
static long load_open_file(import_finder *find_import, struct link_map *library)
{
    struct headers headers = {0};
    long result = system_call(pread64, descriptor, &headers, sizeof headers, 0);
    size_t bytes = measure(&headers);
    if (result < 0 || !bytes)
        return result < 0 ? result : -ENOEXEC;
    long base =
        system_call(mmap, NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (system_failed(base))
        return base;
    *library = (struct link_map){.l_addr = base};
    result = map_segments(&headers, library);
    if (result == 0)
        result = link_library(library, find_import);
    if (result < 0)
        system_call(munmap, base, bytes);
    return result;
}

long private_library_load(const char *path, uid_t owner, import_finder *find_import,
                          struct link_map *library)
{
    long result = open_file(path, owner);
    if (result == 0)
        result = load_open_file(find_import, library);
    close_file();
    return result;
}

void private_library_after_fork(void)
{
    close_file();
}
