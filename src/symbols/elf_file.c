#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

int elf_file_open_regular(const char *path, struct stat *status, GError **error)
{
    // Merely opening a device can act on it, so look first. The flags cover a swap in between.
    int fd = -1;
    if (stat(path, status) == 0 && !S_ISREG(status->st_mode))
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s is not a regular file", path);
    else if ((fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) < 0)
        trace_fail_errno(error, "cannot read %s", path);
    return fd;
}

Elf *elf_file_map(int fd, struct stat *status)
{
    // The size rules out files such as /proc/kmsg, which are regular and still block or lose data.
    if (fstat(fd, status) != 0 || !S_ISREG(status->st_mode) ||
        status->st_size < (off_t)sizeof(Elf32_Ehdr))
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf && elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0)
        return elf;
    elf_end(elf);
    return NULL;
}

Elf *elf_file_open(const char *path, struct stat *status)
{
    struct stat unwanted;
    status = status ? status : &unwanted;
    int fd = elf_file_open_regular(path, status, NULL);
    if (fd < 0)
        return NULL;
    Elf *elf = elf_file_map(fd, status);
    close(fd);
    return elf;
}

bool elf_file_has_build_id(Elf *elf, struct build_id id)
{
    const void *bytes;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);
    return length > 0 && (size_t)length == id.length && memcmp(bytes, id.bytes, id.length) == 0;
}

Elf *elf_file_open_with_build_id(const char *path, struct build_id id)
{
    Elf *elf = elf_file_open(path, NULL);
    if (elf && elf_file_has_build_id(elf, id))
        return elf;
    elf_end(elf);
    return NULL;
}

static Elf_Scn *find_section(Elf *elf, const char *name)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
            return section;
    return NULL;
}

bool elf_file_has_section(Elf *elf, const char *name)
{
    return find_section(elf, name) != NULL;
}

bool elf_file_has_text(Elf *elf, const char *text)
{
    const Elf_Data *data = elf_rawdata(find_section(elf, ".rodata"), NULL);
    return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text));
}

char *build_id_text(struct build_id id)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < id.length; i++)
        g_string_append_printf(text, "%02x", id.bytes[i]);
    return g_string_free(text, false);
}
