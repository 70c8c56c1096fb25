#include "proc/binary.h"

#include "symbols/elf_file.h"
#include "wire/allocators.h"
#include "wire/sanitizers.h"

#include <gelf.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { SCRIPT_LINE_BYTES = 256 }; // all that the kernel reads of a #! line

static void read_script_line(struct binary *binary, char *line)
{
    line[strcspn(line, "\n")] = '\0';
    line += strspn(line, " \t");
    size_t length = strcspn(line, " \t");
    const char *argument = g_strstrip(line + length + (line[length] != '\0'));
    binary->kind = BINARY_SCRIPT;
    binary->interpreter = g_strndup(line, length);
    binary->interpreter_argument = *argument ? g_strdup(argument) : NULL;
}

static uint64_t page_end(uint64_t address)
{
    uint64_t page_bytes = (uint64_t)getpagesize();
    return (address + page_bytes - 1) / page_bytes * page_bytes;
}

static void read_segments(struct binary *binary, Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_memsz > segment.p_filesz)
            binary->bss_bytes = page_end(segment.p_vaddr + segment.p_memsz) -
                                page_end(segment.p_vaddr + segment.p_filesz);
        if (segment.p_type != PT_INTERP || binary->interpreter)
            continue;
        Elf_Data *text =
            elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE);
        if (text)
            binary->interpreter = g_strndup(text->d_buf, text->d_size);
    }
}

// gcc's and clang's. UndefinedBehaviorSanitizer leaves the heap alone.
static bool is_sanitizer_library(const char *name)
{
    return g_regex_match_simple("^lib(clang_rt\\.)?(a|hwa|l|m|t)san[.-]", name, 0, 0);
}

static void read_library_names(struct binary *binary, Elf *elf, Elf_Data *data, size_t strings)
{
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_SONAME)
            continue;
        const char *name = elf_strptr(elf, strings, entry.d_un.d_val);
        binary->has_sanitizer |= name && is_sanitizer_library(name);
        if (name && entry.d_tag == DT_NEEDED)
            g_ptr_array_add(binary->needed, g_strdup(name));
        else if (!binary->soname)
            binary->soname = g_strdup(name);
    }
}

// A copy that is built in often has a prefix, as in je_mallctl and _rjem_mallctl.
static bool is_signature(const char *symbol, const char *signature)
{
    return g_str_has_suffix(symbol, signature) &&
           (strlen(symbol) == strlen(signature) || g_str_has_prefix(symbol, "je_") ||
            g_str_has_prefix(symbol, "_rjem_"));
}

static void read_symbols(struct binary *binary, Elf *elf, Elf_Data *data, const GElf_Shdr *section)
{
    GElf_Sym symbol;
    unsigned sanitizer_symbols = 0;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, section->sh_link, symbol.st_name);
        if (!name || symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
            continue;
        if (section->sh_type == SHT_DYNSYM && g_str_equal(name, "malloc"))
            binary->exports_malloc = true;
        for (size_t each = 0; each < WIRE_SANITIZER_SYMBOL_COUNT; each++)
            sanitizer_symbols |= (unsigned)g_str_equal(name, WIRE_SANITIZER_SYMBOLS[each]) << each;
        for (const struct wire_allocator_info *info = wire_allocators; info->name; info++)
            if (is_signature(name, info->signature))
                binary->signed_allocator = MAX(binary->signed_allocator, (int)info->id);
    }
    if (section->sh_type == SHT_DYNSYM &&
        sanitizer_symbols == (1U << WIRE_SANITIZER_SYMBOL_COUNT) - 1)
        binary->has_sanitizer = true;
}

static unsigned glibc_minor(const char *version)
{
    static const char PREFIX[] = "GLIBC_2.";
    return version && g_str_has_prefix(version, PREFIX)
               ? (unsigned)g_ascii_strtoull(version + strlen(PREFIX), NULL, 10)
               : 0;
}

static void read_needed_versions(struct binary *binary, Elf *elf, Elf_Data *data, size_t strings)
{
    GElf_Verneed file = {.vn_next = 1};
    for (unsigned at = 0;
         file.vn_next && file.vn_next <= INT_MAX && gelf_getverneed(data, (int)at, &file);
         at += file.vn_next) {
        GElf_Vernaux version = {0};
        for (unsigned i = 0, next = at + file.vn_aux;
             i < file.vn_cnt && gelf_getvernaux(data, (int)next, &version);
             i++, next += version.vna_next)
            binary->needs_glibc =
                MAX(binary->needs_glibc, glibc_minor(elf_strptr(elf, strings, version.vna_name)));
    }
}

static void read_offered_versions(struct binary *binary, Elf *elf, Elf_Data *data, size_t strings)
{
    GElf_Verdef version = {.vd_next = 1};
    GElf_Verdaux name;
    for (unsigned at = 0;
         version.vd_next && version.vd_next <= INT_MAX && gelf_getverdef(data, (int)at, &version);
         at += version.vd_next)
        if (gelf_getverdaux(data, (int)(at + version.vd_aux), &name))
            binary->offers_glibc =
                MAX(binary->offers_glibc, glibc_minor(elf_strptr(elf, strings, name.vda_name)));
}

static void read_sections(struct binary *binary, Elf *elf)
{
    binary->has_go_runtime = elf_file_has_section(elf, ".go.buildinfo");
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_DYNAMIC)
            read_library_names(binary, elf, elf_getdata(section, NULL), header.sh_link);
        else if (header.sh_type == SHT_GNU_verneed)
            read_needed_versions(binary, elf, elf_getdata(section, NULL), header.sh_link);
        else if (header.sh_type == SHT_GNU_verdef)
            read_offered_versions(binary, elf, elf_getdata(section, NULL), header.sh_link);
        else if (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB)
            read_symbols(binary, elf, elf_getdata(section, NULL), &header);
    }
}

static bool is_whole(Elf *elf, const GElf_Ehdr *header, uint64_t file_bytes)
{
    GElf_Phdr segment;
    for (int i = 0; i < header->e_phnum; i++)
        if (!gelf_getphdr(elf, i, &segment) || segment.p_offset + segment.p_filesz > file_bytes)
            return false;
    return header->e_type == ET_EXEC || header->e_type == ET_DYN;
}

static void read_elf(struct binary *binary, int fd)
{
    struct stat status;
    Elf *elf = elf_file_map(fd, &status);
    GElf_Ehdr header;
    if (elf && gelf_getehdr(elf, &header) && is_whole(elf, &header, (uint64_t)status.st_size)) {
        binary->kind = BINARY_ELF;
        binary->machine = header.e_machine;
        binary->bits = header.e_ident[EI_CLASS] == ELFCLASS64 ? 64 : 32;
        read_segments(binary, elf);
        read_sections(binary, elf);
    }
    elf_end(elf);
}

static void read_privileges(struct binary *binary, int fd, const struct stat *status)
{
    binary->mode = status->st_mode;
    binary->owner = status->st_uid;
    binary->group = status->st_gid;

    struct vfs_ns_cap_data capabilities = {0};
    if (fgetxattr(fd, "security.capability", &capabilities, sizeof capabilities) > 0)
        binary->has_capabilities = (capabilities.magic_etc & VFS_CAP_FLAGS_EFFECTIVE) ||
                                   capabilities.data[0].permitted || capabilities.data[1].permitted;
    struct statvfs mount;
    if (fstatvfs(fd, &mount) == 0) {
        binary->on_nosuid_mount = mount.f_flag & ST_NOSUID;
        binary->on_noexec_mount = mount.f_flag & ST_NOEXEC;
    }
}

static struct binary *read_binary(const char *path, int fd, const struct stat *status)
{
    struct binary *binary = g_new0(struct binary, 1);
    binary->path = g_strdup(path);
    binary->kind = BINARY_UNKNOWN;
    binary->needed = g_ptr_array_new_with_free_func(g_free);
    binary->signed_allocator = -1;
    read_privileges(binary, fd, status);

    char head[SCRIPT_LINE_BYTES + 2] = "";
    if (pread(fd, head, SCRIPT_LINE_BYTES, 0) > 2 && g_str_has_prefix(head, "#!"))
        read_script_line(binary, head + 2);
    else
        read_elf(binary, fd);
    return binary;
}

struct binary *binary_inspect(const char *path, GError **error)
{
    struct stat status;
    int fd = elf_file_open_regular(path, &status, error);
    if (fd < 0)
        return NULL;
    struct binary *binary = read_binary(path, fd, &status);
    close(fd);
    return binary;
}

void binary_free(struct binary *binary)
{
    if (!binary)
        return;
    g_free(binary->path);
    g_free(binary->interpreter);
    g_free(binary->interpreter_argument);
    g_free(binary->soname);
    g_ptr_array_unref(binary->needed);
    g_free(binary);
}

const char *binary_machine_name(const struct binary *binary)
{
    static const struct {
        uint16_t machine;
        unsigned bits;
        const char *name;
    } names[] = {
        {EM_X86_64, 64, "x86-64"},   {EM_X86_64, 32, "x32"},     {EM_386, 32, "32-bit x86"},
        {EM_AARCH64, 64, "aarch64"}, {EM_ARM, 32, "32-bit Arm"}, {EM_PPC64, 64, "64-bit PowerPC"},
        {EM_S390, 64, "s390x"},      {EM_RISCV, 64, "RISC-V"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i].machine == binary->machine && names[i].bits == binary->bits)
            return names[i].name;
    return "another architecture";
}

const char *binary_linked_allocator(const struct binary *binary)
{
    for (guint i = 0; i < binary->needed->len; i++) {
        const struct allocator *allocator = allocator_in_library(binary->needed->pdata[i]);
        if (allocator != &unknown_allocator)
            return allocator->is_libc ? NULL : binary->needed->pdata[i];
    }
    return NULL;
}
