// What a file on disk says about how it will be loaded: a script's interpreter, an ELF file's
// machine, libraries and allocator, and the privileges that running it confers. Nothing is run.
#pragma once

#include "allocators/allocator.h"

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

enum binary_kind { BINARY_ELF, BINARY_SCRIPT, BINARY_UNKNOWN };

struct binary {
    char *path;
    enum binary_kind kind;
    mode_t mode;
    uid_t owner;
    gid_t group;
    bool has_capabilities; // that an exec would grant
    bool on_nosuid_mount;  // where the kernel ignores those, and the set-id bits
    bool on_noexec_mount;

    char *interpreter;          // a script's, or the ELF loader; NULL if there is none
    char *interpreter_argument; // a script's, or NULL

    uint16_t machine; // ELF's e_machine
    unsigned bits;
    char *soname;      // or NULL
    GPtrArray *needed; // library names, in the order in which the loader searches them
    unsigned needs_glibc, offers_glibc; // the N of its newest symbol version GLIBC_2.N, or 0
    uint64_t bss_bytes;   // of zeroed data, beyond the last page that comes from the file
    bool exports_malloc;  // so it comes before every preloaded library
    bool has_sanitizer;   // built in or linked, of those that replace malloc
    bool has_go_runtime;  // which maps its own heap
    int signed_allocator; // the enum wire_allocator whose signature it defines, or -1
};

struct binary *binary_inspect(const char *path, GError **error);
void binary_free(struct binary *binary);

// "x86-64", "32-bit x86" and so on.
const char *binary_machine_name(const struct binary *binary);

// The allocator library that is linked ahead of libc, or NULL.
const char *binary_linked_allocator(const struct binary *binary);
