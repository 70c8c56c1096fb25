// Opens ELF files whose paths cannot be trusted, and tells whether they are the ones wanted.
#pragma once

#include "trace/error.h"

#include <libelf.h>
#include <stdint.h>
#include <sys/stat.h>

struct build_id {
    const uint8_t *bytes;
    size_t length; // 0: there is none
};

// NULL for all but a regular file in ELF format. Never opens a FIFO or a device, and keeps no
// descriptor. `status` may be NULL. Close with elf_end.
Elf *elf_file_open(const char *path, struct stat *status);

// The same in two steps, for a file that may be something else. The first returns -1 or a
// descriptor.
int elf_file_open_regular(const char *path, struct stat *status, GError **error);
Elf *elf_file_map(int fd, struct stat *status);

bool elf_file_has_build_id(Elf *elf, struct build_id id);

// NULL unless the file has this build id.
Elf *elf_file_open_with_build_id(const char *path, struct build_id id);

bool elf_file_has_section(Elf *elf, const char *name);

// Whether its constants have this text anywhere.
bool elf_file_has_text(Elf *elf, const char *text);

// In lower-case hexadecimal. Free with g_free.
char *build_id_text(struct build_id id);
